---
# Real source, configure, Bazel and GCC on a bare builder. The wheel is for a second node, which compiles nothing.
platforms:
  - name: builder
    groups: [tensorflow, tensorflow_builders]
  - name: node
    groups: [tensorflow]
provisioner:
  ansible_args: ["--extra-vars=@${MOLECULE_PROJECT_DIRECTORY}/molecule/lab/vars/offline_build.yml"]
  inventory:
    group_vars:
      all:
        tensorflow_compiler: gcc
        tensorflow_system_packages: [libabsl20220623, libfarmhash0, libpthreadpool0]
      tensorflow_builders:
        tensorflow_system_packages: [libabsl-dev, pybind11-dev, libfarmhash-dev, libpthreadpool-dev]
