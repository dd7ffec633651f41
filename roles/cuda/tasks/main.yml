---
- name: Provide a CUDA toolkit
  tensorsmith.hpc._toolkit:
    request: "{{ lookup('tensorsmith.hpc._request', name='cuda') }}"
  register: cuda_result
