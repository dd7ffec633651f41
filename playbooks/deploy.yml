---
# Installs wheels that exist already, and compiles nothing.
- name: Survey and plan
  import_playbook: stages/plan.yml
  vars:
    __tensorsmith_operation: deploy

- name: Lock the prefix
  import_playbook: stages/begin.yml

- name: Install, verify and switch
  import_playbook: stages/deploy.yml

- name: Report
  import_playbook: stages/finish.yml
