---
- name: Plan  # noqa: run-once[task]
  tensorsmith.hpc._plan:
    operation: "{{ __tensorsmith_operation | default('plan') }}"
    tried: "{{ __tried | default(false) }}"
  run_once: true
  register: __tensorsmith

- name: Pick out the hosts with work to do  # noqa: run-once[task]
  ansible.builtin.add_host:
    name: "{{ item.name }}"
    groups: "{{ item.groups }}"
  loop: "{{ __tensorsmith.members }}"
  loop_control:
    label: "{{ item.name }}"
  run_once: true
  changed_when: false
