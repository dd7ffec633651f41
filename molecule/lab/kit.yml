---
- name: Get the source and its dependencies
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make the kit, or find it in the cache
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, kit, "{{ lab }}/kit"]
        creates: "{{ lab }}/kit"
