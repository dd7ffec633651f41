---
# An aarch64 node and an x86_64 one in one run, fed by an x86_64 controller. The Arm node's programs are emulated.
platforms:
  - name: arm1
  - name: intel1
provisioner:
  inventory:
    group_vars:
      all:
        ansible_python_interpreter: /usr/bin/python3
        ansible_ssh_timeout: 120
        tensorflow_origin: pypi
        tensorflow_package: tflite_runtime
        tensorflow_version: "2.14"
