---
- name: Set up the site
  hosts: node01
  gather_facts: false
  tasks:
    - name: Install Lmod
      ansible.builtin.import_tasks: ../lab/tasks/lmod.yml

    - name: Install the authorities, which the lab's bare image lacks
      ansible.builtin.raw: DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install ca-certificates
      changed_when: true
