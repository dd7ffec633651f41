---
# Reports changed files, other releases, and hardware that no longer suits its build. It changes nothing.
- name: Look
  import_playbook: stages/examine.yml
  vars:
    __tensorsmith_condemn: false

- name: Report
  hosts: "{{ groups | tensorsmith.hpc._hosts }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Say what is amiss  # noqa: run-once[task]
      tensorsmith.hpc._audit:
        findings: "{{ __tensorsmith.findings }}"
        orders: "{{ __tensorsmith.orders }}"
        vulnerabilities: "{{ __tensorsmith.vulnerabilities }}"
        folder: "{{ __tensorsmith.reports }}"
      run_once: true
