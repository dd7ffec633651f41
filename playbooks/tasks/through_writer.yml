---
# What the role tensorflow_runtime does, for a node that cannot write to the prefix. It only computes.
- name: Install and verify
  when: not __switch
  block:
    - name: Install the wheel into a new release{{ __subject }}
      tensorsmith.hpc._install:
        request: "{{ __release.install }}"
      delegate_to: "{{ __writer }}"

    - name: Apply the profiles and any stored tuning{{ __subject }}
      tensorsmith.hpc._profiles:
        request: ["{{ __release.profiles }}", {no_job: true}]
      delegate_to: "{{ __writer }}"

    - name: Install the libraries that verification needs{{ __subject }}
      tensorsmith.hpc._verify:
        request: ["{{ __release.verify }}", {no_job: true, tools_only: true}]
      delegate_to: "{{ __writer }}"

    - name: Verify the release on this node{{ __subject }}
      tensorsmith.hpc._check:
        request: "{{ __release.check }}"
      register: __found

    - name: Record the result{{ __subject }}
      tensorsmith.hpc._verify:
        request:
          - "{{ __release.verify }}"
          - no_job: true
            records: "{{ __tensorsmith.reports }}/verification"
            host: "{{ __found.host | default('') }}"
            checks: "{{ __found.checks | default([]) }}"
      delegate_to: "{{ __writer }}"

- name: Make the release live{{ __subject }}
  tensorsmith.hpc._activate:
    request:
      - "{{ __release.activate }}"
      - hostnames: "{{ __release.activate.hostnames + __gate.hostnames | default([]) }}"
  delegate_to: "{{ __writer }}"
  when: __switch
