---
- name: Install the wheel into a new release
  tensorsmith.hpc._install:
    request: "{{ lookup('tensorsmith.hpc._request', wheel_sha256=tensorflow_runtime_wheel_digest) }}"
  register: tensorflow_runtime_result

- name: Apply the profiles and any stored tuning
  tensorsmith.hpc._profiles:
    request: >-
      {{ lookup('tensorsmith.hpc._request',
                release=tensorflow_runtime_result.release, results=tensorflow_runtime_tuning) }}

- name: Verify the release on this node
  tensorsmith.hpc._verify:
    request: "{{ lookup('tensorsmith.hpc._request', release=tensorflow_runtime_result.release) }}"

- name: Make the release live
  tensorsmith.hpc._activate:
    request: "{{ lookup('tensorsmith.hpc._request', release=tensorflow_runtime_result.release) }}"
  when: tensorflow_runtime_switch | bool
