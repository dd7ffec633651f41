---
mkl_prefix: /opt/tensorflow
mkl_version: ""
mkl_path: ""
