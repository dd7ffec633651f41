---
# Nodes with no network at all. One compiles and installs from a bundle, as a user with no sudo and no compiler.
# Its builds have conda-forge's Clang and GCC, a patch and a real Lmod module.
platforms:
  - name: island
provisioner:
  inventory:
    group_vars:
      all:
        ansible_user: scientist
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
