---
- name: Provide TensorRT
  tensorsmith.hpc._toolkit:
    request: "{{ lookup('tensorsmith.hpc._request', name='tensorrt') }}"
  register: tensorrt_result
