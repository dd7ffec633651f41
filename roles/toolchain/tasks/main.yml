---
- name: Provide the compiler and the build tools
  tensorsmith.hpc._toolchain:
    request: "{{ lookup('tensorsmith.hpc._request') }}"
  register: toolchain_result
