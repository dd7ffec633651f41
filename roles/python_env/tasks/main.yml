---
- name: Provide Python and the build's prerequisites{{ __subject | default('') }}
  tensorsmith.hpc._python_env:
    request: "{{ lookup('tensorsmith.hpc._request') }}"
  register: python_env_result
