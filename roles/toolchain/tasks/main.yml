---
- name: Provide the compiler and the build tools{{ __subject | default('') }}
  tensorsmith.hpc._toolchain:
    request: "{{ lookup('tensorsmith.hpc._request') }}"
  register: toolchain_result
