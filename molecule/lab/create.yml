---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the nodes
      ansible.builtin.command:
        argv: "{{ [ansible_playbook_python, '-m', 'lab', 'up', lab] + molecule_yml.platforms | map(attribute='name') }}"
      changed_when: true
