---
# Xeon, EPYC and H100 nodes. One machine with no GPU compiles for all three.
tensorflow:
  hosts:
    xeon[01:02]:
    epyc[01:02]:
    gpu01:
  vars:
    tensorflow_version: "2.20.0"
    tensorflow_accept_nvidia_licenses: true
tensorflow_builders:
  hosts:
    build01:
