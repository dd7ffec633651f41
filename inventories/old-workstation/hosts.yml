---
# An openSUSE workstation with a capability 3.0 GPU, built with and without it. 2.3 is the last release for that GPU.
tensorflow:
  hosts:
    workstation:
  vars:
    tensorflow_version: "2.3"
    tensorflow_variants:
      gpu: {cuda: true}
      cpu: {cuda: false}
