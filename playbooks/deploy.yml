---
# Installs wheels that exist already, and compiles nothing.
- name: Survey and plan
  import_playbook: stages/plan.yml
  vars:
    __tensorsmith_operation: deploy

- name: Begin
  import_playbook: stages/begin.yml

- name: Hand over finished builds
  import_playbook: stages/export.yml

- name: Install, verify and switch
  import_playbook: stages/deploy.yml

- name: Finish
  import_playbook: stages/finish.yml

- name: Report
  import_playbook: stages/summary.yml
