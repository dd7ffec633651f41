---
- name: Write the report
  hosts: "{{ ['tensorflow', 'tensorflow_builders'] | select('in', groups) if 'tensorflow' in groups else 'all' }}"
  gather_facts: false
  tags: deploy
  tasks:
    - name: Write report.html  # noqa: run-once[task]
      tensorsmith.hpc._report:
        plan: "{{ __tensorsmith.plan }}"
        folder: "{{ __tensorsmith.reports }}"
      run_once: true
