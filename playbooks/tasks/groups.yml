---
- name: Pick out the hosts with work to do
  ansible.builtin.add_host:
    name: "{{ item.name }}"
    groups: "{{ item.groups }}"
  loop: "{{ __tensorsmith.members }}"
  loop_control:
    label: "{{ item.name }}"
  run_once: true  # noqa: run-once[task]
  changed_when: false
