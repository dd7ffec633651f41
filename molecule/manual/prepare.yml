---
- name: Set up the site
  hosts: node01
  gather_facts: false
  tasks:
    - name: Install Lmod
      ansible.builtin.import_tasks: ../lab/tasks/lmod.yml
