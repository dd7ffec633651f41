---
- name: Provide an image to build in{{ __subject | default('') }}
  tensorsmith.hpc._container:
    request: "{{ lookup('tensorsmith.hpc._request') }}"
  register: container_result
