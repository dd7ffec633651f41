---
- name: Get the kit
  import_playbook: ../lab/kit.yml

- name: Give the node the site's own libraries
  hosts: all
  gather_facts: false
  vars:
    ansible_user: root
  tasks:
    - name: Install them
      ansible.builtin.import_tasks: ../lab/tasks/foundation.yml

    - name: Tell the loader
      ansible.builtin.shell: echo /opt/foundation/lib >/etc/ld.so.conf.d/foundation.conf && ldconfig
      changed_when: true
