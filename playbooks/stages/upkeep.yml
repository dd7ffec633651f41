---
- name: Survey and plan
  hosts: "{{ groups | tensorsmith.hpc._hosts }}"
  gather_facts: false
  tasks:
    - name: Survey
      ansible.builtin.import_role:
        name: tensorsmith.hpc.survey

    - name: Plan  # noqa: run-once[task]
      tensorsmith.hpc._upkeep:
        purpose: "{{ __tensorsmith_purpose }}"
      run_once: true
      register: __tensorsmith

    - name: Sort the hosts
      ansible.builtin.import_tasks: ../tasks/groups.yml
