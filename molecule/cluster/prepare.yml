---
- name: Set up the site
  hosts: all
  gather_facts: false
  vars:
    ansible_user: root
  tasks:
    - name: Add a user
      ansible.builtin.import_tasks: ../lab/tasks/user.yml

    - name: Start Slurm
      ansible.builtin.import_tasks: ../lab/tasks/slurm.yml

    - name: Install Lmod
      ansible.builtin.import_tasks: ../lab/tasks/lmod.yml
      when: inventory_hostname != 'new2'

    - name: Install Environment Modules
      ansible.builtin.raw: DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install environment-modules
      changed_when: true
      when: inventory_hostname == 'new2'

    - name: Make one node older
      ansible.builtin.import_tasks: ../lab/tasks/older_cpu.yml
      when: inventory_hostname == 'old1'

    - name: Give the admin a shared folder, and a strict umask
      ansible.builtin.shell: >-
        install -d -o scientist /shared/apps && sed -i '1i umask 077' /home/scientist/.bashrc
        && echo 'module use /shared/apps/modules' >/etc/profile.d/zz-site.sh
      changed_when: true
