---
# The official wheel on two bare nodes: one as root, and one as a user with no sudo.
platforms:
  - name: node1
  - name: node2
provisioner:
  inventory:
    group_vars:
      all:
        tensorflow_origin: pypi
    host_vars:
      node2:
        ansible_user: scientist
