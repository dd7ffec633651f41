---
- name: Remove retired versions, and update the links, modules and command
  tensorsmith.hpc._tidy:
    request: "{{ item.request }}"
  delegate_to: "{{ __tensorsmith.writers[inventory_hostname] | default(omit) }}"
  loop: "{{ __tensorsmith.work[inventory_hostname].tidying | default([]) }}"
  loop_control:
    label: "{{ item.request.prefix }}"
  tags: deploy
  vars:
    __may_be_put_off: true

- name: Tune
  ansible.builtin.import_tasks: tune.yml
  tags: tune
  vars:
    __may_be_put_off: true

- name: Unlock the prefix
  ansible.builtin.import_tasks: free_prefix.yml
  tags: always
