---
- name: Compile
  hosts: "{{ '__tensorsmith_pending' if '__tensorsmith_pending' in groups else '!all' }}"
  gather_facts: false
  tags: build
  tasks:
    - name: Provide the GPU toolkits
      ansible.builtin.include_tasks: ../tasks/toolkit.yml
      loop: "{{ range(__toolkits | length) | list }}"
      loop_control:
        loop_var: __number
      vars:
        __toolkits: "{{ __tensorsmith.work[inventory_hostname].build_toolkits }}"
        __toolkit: "{{ __toolkits[__number] }}"

    - name: Make each wheel that no store has
      ansible.builtin.include_tasks: ../tasks/build.yml
      # By number: Ansible runs hosts side by side only where their loop items are equal.
      loop: "{{ range(__tensorsmith.work[inventory_hostname].builds | length) | list }}"
      loop_control:
        loop_var: __number
      vars:
        __build: "{{ __tensorsmith.work[inventory_hostname].builds[__number] }}"
