---
# A virtual machine with two NUMA nodes, SMT, cgroup 2 and a logind that ends a user's processes at logout.
platforms:
  - name: vm-numa
provisioner:
  inventory:
    group_vars:
      all:
        ansible_python_interpreter: /usr/bin/python3
        ansible_ssh_timeout: 120
        tensorflow_downloads: controller
        tensorflow_origin: pypi
        tensorflow_package: tflite_runtime
        tensorflow_version: "2.14"
scenario:
  test_sequence: [destroy, create, prepare, converge, verify, destroy]
