---
# A site that exists already: modules of its own in both systems, a shared prefix, and a class that may be off.
platforms:
  - name: head
    groups: [tensorflow]
  - name: old1
    groups: [tensorflow]
provisioner:
  inventory:
    group_vars:
      all:
        tensorflow_prefix: /shared/apps/tensorflow
        tensorflow_modulefiles: /shared/apps/modules
        tensorflow_module_name: tf
        tensorflow_module_lua: ['setenv("SITE_LICENCE", "none")']
        tensorflow_origin: pypi
        tensorflow_package: tflite_runtime
        tensorflow_version: "2.13"
        tensorflow_pip_packages: [six]
        tensorflow_allocator: system
    host_vars:
      old1:
        tensorflow_may_sleep: true
