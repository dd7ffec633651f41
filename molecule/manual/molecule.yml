---
# The commands of the how-to pages, to the letter and in order, from a pip install.
platforms:
  - name: node01
  - name: node02
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
