---
- name: Provide oneMKL and Intel OpenMP
  tensorsmith.hpc._mkl:
    request: "{{ lookup('tensorsmith.hpc._request') }}"
  register: mkl_result
