---
toolchain_prefix: /opt/tensorflow
toolchain_compiler: gcc
toolchain_version: ""
toolchain_origin: auto
toolchain_glibc: ""
toolchain_libcxx: false
toolchain_packages: []
toolchain_modules: []
toolchain_conda_channel: conda-forge
toolchain_portable: false
