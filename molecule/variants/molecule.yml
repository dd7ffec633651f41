---
# Two variants from the real source side by side. The tests make a third like one of them, in a container.
platforms:
  - name: node
provisioner:
  ansible_args: ["--extra-vars=@${MOLECULE_PROJECT_DIRECTORY}/molecule/lab/vars/offline_build.yml"]
  inventory:
    group_vars:
      all:
        tensorflow_system_packages: [libabsl-dev, pybind11-dev, libfarmhash-dev, libpthreadpool-dev]
        tensorflow_variants:
          native: {compiler: gcc}
          portable: {compiler: clang, march: nehalem}
