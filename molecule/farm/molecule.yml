---
# A real BuildGrid with two workers, on the lab's own network. The builder logs in with a client certificate.
platforms:
  - name: builder
    groups: [tensorflow]
  - name: server
  - name: worker1
    groups: [workers]
  - name: worker2
    groups: [workers]
provisioner:
  playbooks:
    converge: converge.yml
  inventory:
    group_vars:
      all:
        tensorflow_compiler: gcc
        tensorflow_system_packages: [libabsl-dev, pybind11-dev, libfarmhash-dev, libpthreadpool-dev]
scenario:
  test_sequence: [destroy, create, prepare, converge, verify, destroy]
