---
- name: Get the kit
  import_playbook: ../lab/kit.yml

- name: Set up the site
  hosts: all
  gather_facts: false
  tasks:
    - name: Install cpuinfo
      ansible.builtin.import_tasks: ../lab/tasks/cpuinfo.yml

    - name: Install Lmod
      ansible.builtin.import_tasks: ../lab/tasks/lmod.yml

    - name: Mount the shared prefix
      ansible.builtin.shell: mkdir -p /shared/prefix /opt/tensorflow && mount --bind /shared/prefix /opt/tensorflow
      changed_when: true

    - name: Add a user
      ansible.builtin.import_tasks: ../lab/tasks/user.yml

    - name: Make two nodes older
      ansible.builtin.import_tasks: ../lab/tasks/older_cpu.yml
      when: "'old' in group_names"
