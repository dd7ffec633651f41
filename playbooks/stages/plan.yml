---
- name: Survey and plan
  hosts: "{{ groups | tensorsmith.hpc._hosts }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Survey
      ansible.builtin.import_role:
        name: tensorsmith.hpc.survey

    - name: Plan  # noqa: run-once[task]
      tensorsmith.hpc._plan:
        operation: "{{ __tensorsmith_operation | default('plan') }}"
      run_once: true
      register: __tensorsmith

    - name: Pick out the hosts with work to do  # noqa: run-once[task]
      ansible.builtin.add_host:
        name: "{{ item.name }}"
        groups: "{{ item.groups }}"
      loop: "{{ __tensorsmith.members }}"
      loop_control:
        label: "{{ item.name }}"
      run_once: true
      changed_when: false
