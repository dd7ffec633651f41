---
- name: Install the wheel into a new release{{ __subject | default('') }}
  tensorsmith.hpc._install:
    request: "{{ lookup('tensorsmith.hpc._request', wheel_sha256=tensorflow_runtime_wheel_digest) }}"
  register: tensorflow_runtime_result

- name: Apply the profiles and any stored tuning{{ __subject | default('') }}
  tensorsmith.hpc._profiles:
    request: >-
      {{ lookup('tensorsmith.hpc._request',
                release=tensorflow_runtime_result.release, results=tensorflow_runtime_tuning) }}

- name: Verify the release on this node{{ __subject | default('') }}
  tensorsmith.hpc._verify:
    request: "{{ lookup('tensorsmith.hpc._request', release=tensorflow_runtime_result.release) }}"

- name: Make the release live{{ __subject | default('') }}
  tensorsmith.hpc._activate:
    request: "{{ lookup('tensorsmith.hpc._request', release=tensorflow_runtime_result.release) }}"
  when: tensorflow_runtime_switch | bool
