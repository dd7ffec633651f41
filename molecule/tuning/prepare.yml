---
- name: Make the nodes a Slurm cluster
  hosts: all
  gather_facts: false
  tasks:
    - name: Start Slurm
      ansible.builtin.import_tasks: ../lab/tasks/slurm.yml
