---
# A shared prefix with Lmod, a node that mounts it read-only, and a mirror that moves on. old1 joins later.
platforms:
  - name: head
    groups: [tensorflow]
  - name: reader
    groups: [tensorflow]
  - name: old1
provisioner:
  inventory:
    group_vars:
      all:
        tensorflow_prefix: /shared/apps/tensorflow
        tensorflow_modulefiles: /shared/apps/modules
        tensorflow_origin: pypi
        tensorflow_package: tflite_runtime
        tensorflow_version: "2.14"
        tensorflow_allocator: system
        tensorflow_index_url: http://127.0.0.1:8731/
