---
# Other people's wheels side by side: with oneMKL, in conda environments, Intel's own OpenMP build, and old
# releases on the Python that they need and the node lacks.
platforms:
  - name: node
provisioner:
  inventory:
    group_vars:
      all:
        ansible_user: scientist
        tensorflow_variants:
          conda: {distribution: tensorflow-cpu, version: "2.20", environment: conda, mkl: true, xla: true}
          openblas: {origin: pypi, package: tflite_runtime, environment: conda}
          intel: {distribution: intel-tensorflow, version: "2.14", mkl: true}
          one: {origin: pypi, version: "1.15"}
          two: {origin: pypi, version: "2.0"}
