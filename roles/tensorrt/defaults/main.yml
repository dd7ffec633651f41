---
tensorrt_prefix: /opt/tensorflow
tensorrt_version: ""
tensorrt_path: ""
tensorrt_archives: []
tensorrt_conda_channel: conda-forge
