---
# A stock baseline beside three builds made in containers: MKL, XLA, and both with GPU.
tensorflow:
  hosts:
    gpu01:
  vars:
    tensorflow_version: "2.20"
    tensorflow_accept_nvidia_licenses: true
    tensorflow_container: podman
    tensorflow_cuda: false
    tensorflow_variants:
      stock: {origin: pypi}
      mkl: {mkl: true, xla: false}
      xla: {xla: true}
      gpu: {mkl: true, xla: true, cuda: true}
