---
- name: Provide each toolkit, by the role of its name
  ansible.builtin.include_role:
    name: tensorsmith.hpc.{{ __toolkits[__number].request.name }}
    rolespec_validate: false
    apply:
      delegate_to: "{{ __tensorsmith.writers[inventory_hostname] | default(omit) }}"
  # By number: Ansible runs hosts side by side only where their loop items are equal.
  loop: "{{ range(__toolkits | length) | list }}"
  loop_control:
    loop_var: __number
  vars:
    __tensorsmith_request:
      - "{{ __toolkits[__number].request }}"
      - archives: "{{ __toolkits[__number].files }}"
