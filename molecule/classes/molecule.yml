---
# Two classes on one shared prefix, each with its own compiled wheel. Both builders are of the older class, and the
# first compiles both wheels.
platforms:
  - name: old1
    groups: [tensorflow, tensorflow_builders, old]
  - name: old2
    groups: [tensorflow, tensorflow_builders, old]
  - name: new1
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
