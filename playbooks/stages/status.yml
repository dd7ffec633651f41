---
- name: Look at the builds
  hosts: "{{ groups | tensorsmith.hpc._hosts }}"
  gather_facts: false
  vars:
    __tensorsmith_purpose: status
  tasks:
    - name: Survey
      ansible.builtin.import_role:
        name: tensorsmith.hpc.survey

    - name: Show the builds  # noqa: run-once[task]
      tensorsmith.hpc._status:
      run_once: true
      register: __builds
