---
- name: Provide the compiler and the build tools
  tensorsmith.hpc._toolchain:
    prefix: "{{ toolchain_prefix }}"
    compiler: "{{ toolchain_compiler }}"
    version: "{{ toolchain_version }}"
    origin: "{{ toolchain_origin }}"
    glibc: "{{ toolchain_glibc }}"
    libcxx: "{{ toolchain_libcxx }}"
    packages: "{{ toolchain_packages }}"
    portable: "{{ toolchain_portable }}"
    modules: "{{ toolchain_modules }}"
    conda_channel: "{{ toolchain_conda_channel }}"
  register: toolchain_result
