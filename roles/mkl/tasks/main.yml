---
- name: Provide oneMKL and Intel OpenMP
  tensorsmith.hpc._mkl:
    prefix: "{{ mkl_prefix }}"
    version: "{{ mkl_version }}"
    path: "{{ mkl_path }}"
  register: mkl_result
