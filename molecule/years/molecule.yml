---
# Two classes on one shared prefix, from Tensorsmith 0.1.0 through docs/upgrades.md. The wheel is the small official one.
platforms:
  - name: node01
  - name: node02
provisioner:
  inventory:
    group_vars:
      all:
        tensorflow_prefix: /shared/tensorflow
        tensorflow_modulefiles: /shared/modules
        tensorflow_origin: pypi
        tensorflow_package: tflite_runtime
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
