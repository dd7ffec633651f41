---
- name: Provide ComputeCpp
  tensorsmith.hpc._toolkit:
    request: "{{ lookup('tensorsmith.hpc._request', name='computecpp') }}"
  register: computecpp_result
