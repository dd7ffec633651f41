---
- name: Compile
  hosts: "{{ '__tensorsmith_pending' if '__tensorsmith_pending' in groups else '!all' }}"
  gather_facts: false
  tags: build
  tasks:
    - name: Make each wheel that no store has
      ansible.builtin.include_tasks: ../tasks/build.yml
      loop: "{{ __tensorsmith.work[inventory_hostname].builds }}"
      loop_control:
        loop_var: __build
        label: "{{ __build.key }}"
