---
# The commands of the how-to pages, in order, from each kind of install.
platforms:
  - name: node01
  - name: node02
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
