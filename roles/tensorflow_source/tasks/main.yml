---
- name: Put the source in place{{ __subject | default('') }}
  tensorsmith.hpc._source:
    request: >-
      {{ lookup('tensorsmith.hpc._request',
                sha256=tensorflow_source_digest | string, ref=tensorflow_source_revision | string) }}
  register: tensorflow_source_result
