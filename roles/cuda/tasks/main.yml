---
- name: Provide a CUDA toolkit
  tensorsmith.hpc._toolkit:
    name: cuda
    prefix: "{{ cuda_prefix }}"
    version: "{{ cuda_version }}"
    path: "{{ cuda_path }}"
    archives: "{{ cuda_archives }}"
    origin: "{{ cuda_origin }}"
    mirror: "{{ cuda_mirror }}"
    accept_license: "{{ cuda_accept_license }}"
    runtime_only: "{{ cuda_runtime_only }}"
    conda_channel: "{{ cuda_conda_channel }}"
  register: cuda_result
