---
- name: Provide Bazel{{ __subject | default('') }}
  tensorsmith.hpc._bazel:
    request: "{{ lookup('tensorsmith.hpc._request') }}"
  register: bazel_result
