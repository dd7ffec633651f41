---
- name: Report
  hosts: "{{ groups | tensorsmith.hpc._hosts }}"
  gather_facts: false
  strategy: linear
  tags: deploy
  tasks:
    - name: Say what is where  # noqa: run-once[task]
      tensorsmith.hpc._summary:
        plan: "{{ __tensorsmith.plan }}"
        leaders: "{{ __tensorsmith.leaders }}"
      run_once: true

- name: Name the hosts that were left out
  import_playbook: left_out.yml
