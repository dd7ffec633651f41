---
- name: Provide Bazel
  tensorsmith.hpc._bazel:
    request: "{{ lookup('tensorsmith.hpc._request') }}"
  register: bazel_result
