---
# Two classes on one shared prefix, run by a user with no sudo and a strict umask. The wheel is the small official one.
platforms:
  - name: new1
  - name: new2
  - name: old1
provisioner:
  inventory:
    group_vars:
      all:
        ansible_user: scientist
        tensorflow_prefix: /shared/apps/tensorflow
        tensorflow_modulefiles: /shared/apps/modules
        tensorflow_origin: pypi
        tensorflow_package: tflite_runtime
        tensorflow_version: "2.13"
