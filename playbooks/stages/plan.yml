---
- name: Survey and plan
  hosts: "{{ ['tensorflow', 'tensorflow_builders'] | select('in', groups) if 'tensorflow' in groups else 'all' }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Survey
      ansible.builtin.import_role:
        name: tensorsmith.hpc.survey

    - name: Plan  # noqa: run-once[task]
      tensorsmith.hpc._plan:
        purpose: "{{ __tensorsmith_purpose | default('plan') }}"
      run_once: true
      register: __tensorsmith

    - name: Pick out the hosts with work to do
      ansible.builtin.group_by:
        key: __tensorsmith_pending
      when: inventory_hostname in __tensorsmith.work
      changed_when: false

    - name: Pick out the hosts that measure
      ansible.builtin.group_by:
        key: __tensorsmith_measuring
      when: inventory_hostname in __tensorsmith.measurements
      changed_when: false
