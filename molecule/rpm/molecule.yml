---
# The real dnf, zypper and rpm. The nodes are stand-ins: Debian with the os-release of Rocky and of openSUSE, and a
# repository of small packages that carry those distributions' names.
platforms:
  - name: rocky
  - name: suse
provisioner:
  inventory:
    group_vars:
      all:
        tensorflow_origin: pypi
        tensorflow_package: tflite_runtime
        tensorflow_version: "2.14"
        tensorflow_system_packages: [site-library]
