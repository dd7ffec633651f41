---
# TensorFlow on a local disk, through upgrades, rollbacks, kills and a full disk; roll-outs; and packages.
platforms:
  - name: node
provisioner:
  inventory:
    group_vars:
      all:
        tensorflow_distribution: tensorflow-cpu
        tensorflow_version: "2.19.0"
