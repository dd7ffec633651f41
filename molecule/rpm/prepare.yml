---
- name: Make the nodes RPM-based
  hosts: all
  gather_facts: false
  tasks:
    - name: Give each its package manager and a repository
      ansible.builtin.script: become.sh {{ inventory_hostname }}
      changed_when: true
