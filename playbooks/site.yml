---
# The whole flow. Nothing changes while the plan has a problem.
- name: Survey and plan
  import_playbook: stages/plan.yml
  vars:
    __tensorsmith_operation: site

- name: Lock the prefix
  import_playbook: stages/begin.yml

- name: Compile
  import_playbook: stages/build.yml

- name: Install, verify and switch
  import_playbook: stages/deploy.yml

- name: Tune and report
  import_playbook: stages/finish.yml
