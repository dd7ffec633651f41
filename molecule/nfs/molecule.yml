---
# Virtual machines with real NFS: a head node that exports the prefix, a client that mounts it with nolock, and an older
# client that mounts it read-only. The wheel is the small official one.
platforms:
  - name: vm-head
  - name: vm-nolock
  - name: vm-old
provisioner:
  inventory:
    group_vars:
      all:
        ansible_user: scientist
        ansible_python_interpreter: /usr/bin/python3
        ansible_ssh_timeout: 120
        tensorflow_prefix: /apps/tensorflow
        tensorflow_downloads: controller
        tensorflow_origin: pypi
        tensorflow_package: tflite_runtime
        tensorflow_version: "2.12"
scenario:
  test_sequence: [destroy, create, prepare, converge, verify, destroy]
