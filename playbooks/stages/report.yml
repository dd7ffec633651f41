---
- name: Write the report
  hosts: "{{ groups | tensorsmith.hpc._hosts }}"
  gather_facts: false
  strategy: linear
  tags: deploy
  tasks:
    - name: Write report.html  # noqa: run-once[task]
      tensorsmith.hpc._report:
        plan: "{{ __tensorsmith.plan }}"
        folder: "{{ __tensorsmith.reports }}"
      run_once: true
