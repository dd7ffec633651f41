---
bazel_prefix: /opt/tensorflow
bazel_source: ""
bazel_version: ""
bazel_origin: auto
bazel_mirror: ""
bazel_sha256: ""
bazel_compiler: ""
bazel_path: []
bazel_modules: []
bazel_conda_channel: conda-forge
