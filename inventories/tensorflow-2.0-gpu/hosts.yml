---
# TensorFlow 2.0.0 on Python 3.8, for old code, with everything from the site's modules.
tensorflow:
  hosts:
    gpu01:
  vars:
    tensorflow_version: "2.0.0"
    tensorflow_python: "3.8"
    tensorflow_modules: [gcc/7.4, cuda/10.1, cudnn/7.6, tensorrt/6.0]
    tensorflow_tensorrt: true
    tensorflow_march: core-avx2
    tensorflow_bazel: "0.26.1"
    tensorflow_bazel_origin: source
    tensorflow_bazel_memory: 4G
