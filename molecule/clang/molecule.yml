---
# The source build with Clang, a patch and a real Lmod module, by a user with no sudo on nodes with no tools.
platforms:
  - name: builder
    groups: [tensorflow_builders]
  - name: node
    groups: [tensorflow]
provisioner:
  ansible_args: ["--extra-vars=@${MOLECULE_PROJECT_DIRECTORY}/molecule/lab/vars/offline_build.yml"]
  inventory:
    group_vars:
      all:
        ansible_user: scientist
        tensorflow_compiler: clang
        tensorflow_modules: [foundation]
        tensorflow_patches: ["${MOLECULE_SCENARIO_DIRECTORY}/site.patch"]
