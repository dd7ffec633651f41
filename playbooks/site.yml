---
# The whole flow. Nothing changes while the plan has a problem.
- name: Survey and plan
  import_playbook: stages/plan.yml
  vars:
    __tensorsmith_operation: site

- name: Begin
  import_playbook: stages/begin.yml

- name: Compile
  import_playbook: stages/build.yml

- name: Hand over finished builds
  import_playbook: stages/export.yml

- name: Install, verify and switch
  import_playbook: stages/deploy.yml

- name: Tune
  import_playbook: stages/tune.yml

- name: Write the report
  import_playbook: stages/report.yml

- name: Finish
  import_playbook: stages/finish.yml

- name: Report
  import_playbook: stages/summary.yml
