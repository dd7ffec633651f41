---
- name: Provide cuDNN
  tensorsmith.hpc._toolkit:
    request: "{{ lookup('tensorsmith.hpc._request', name='cudnn') }}"
  register: cudnn_result
