---
cuda_prefix: /opt/tensorflow
cuda_version: ""
cuda_path: ""
cuda_archives: []
cuda_origin: auto
cuda_mirror: ""
cuda_accept_license: false
cuda_runtime_only: false
cuda_conda_channel: conda-forge
