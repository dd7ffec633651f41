---
- name: Get the kit
  import_playbook: ../lab/kit.yml

- name: Add the one library that Debian 12 lacks
  hosts: all
  gather_facts: false
  tasks:
    - name: Install cpuinfo
      ansible.builtin.import_tasks: ../lab/tasks/cpuinfo.yml
