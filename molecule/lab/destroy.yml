---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop and remove the nodes
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, down, "{{ lab }}"]
        removes: "{{ lab }}"
