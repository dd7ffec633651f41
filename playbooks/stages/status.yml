---
- name: Look at the builds
  hosts: "{{ ['tensorflow', 'tensorflow_builders'] | select('in', groups) if 'tensorflow' in groups else 'all' }}"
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
