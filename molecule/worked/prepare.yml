---
- name: Set up the typical site
  hosts: all
  gather_facts: false
  tasks:
    - name: Add a user
      ansible.builtin.import_tasks: ../lab/tasks/user.yml

    - name: Start Slurm
      ansible.builtin.import_tasks: ../lab/tasks/slurm.yml

    - name: Install Lmod
      ansible.builtin.import_tasks: ../lab/tasks/lmod.yml

    - name: Let the admin use sudo
      ansible.builtin.raw: >-
        DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install sudo
        && echo 'scientist ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/admin
      changed_when: true

    - name: Mount /apps, which only the head node can write
      ansible.builtin.raw: >-
        mkdir -p /apps /shared/apps/modulefiles
        && mount --bind -o {{ 'rw' if inventory_hostname == 'head' else 'ro' }} /shared/apps /apps
        && echo 'module use /apps/modulefiles' >/etc/profile.d/zz-site.sh
      changed_when: true
