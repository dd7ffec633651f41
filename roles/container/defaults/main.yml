---
container_prefix: /opt/tensorflow
container_engine: auto
container_image: ""
container_packages: []
container_glibc: ""
container_mounts: []
container_conda_channel: conda-forge
