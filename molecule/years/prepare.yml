---
- name: Set up the site
  hosts: all
  gather_facts: false
  tasks:
    - name: Add a user
      ansible.builtin.import_tasks: ../lab/tasks/user.yml

    - name: Install a module system
      ansible.builtin.raw: >-
        apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install
        {{ 'lmod' if inventory_hostname == 'node01' else 'environment-modules' }}
        && echo 'module use /shared/modules' >/etc/profile.d/zz-site.sh && install -d -o student /shared/student
      changed_when: true

    - name: Make one node older
      ansible.builtin.import_tasks: ../lab/tasks/older_cpu.yml
      when: inventory_hostname == 'node02'
