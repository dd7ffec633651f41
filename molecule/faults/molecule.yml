---
# Builds that are interrupted in every way, with real Bazel, GCC, Slurm and nginx. The tree is a small stand-in.
platforms:
  - name: builder
  - name: second
provisioner:
  playbooks:
    converge: converge.yml
  inventory:
    group_vars:
      all:
        tensorflow_source: ${MOLECULE_SCENARIO_DIRECTORY}/tree
        tensorflow_package: tflite_runtime
        tensorflow_compiler: gcc
        tensorflow_bazel_origin: conda-forge
        tensorflow_bazel_jobs: 2
        tensorflow_bazel_offline: true
        tensorflow_repository_overrides:
          rules_cc: "{{ lab }}/kit/repositories/rules_cc"
          rules_java: "{{ lab }}/kit/repositories/rules_java"
