---
# The oldest and the newest ansible-core and node Python that are supported; and nodes that have no such Python.
platforms:
  - name: node
scenario:
  test_sequence: [destroy, create, verify, destroy]
