---
# Compiles what the plan needs into the wheel store, and installs nothing.
- name: Survey and plan
  import_playbook: stages/plan.yml
  vars:
    __tensorsmith_operation: build

- name: Begin
  import_playbook: stages/begin.yml

- name: Compile
  import_playbook: stages/build.yml

- name: Finish
  import_playbook: stages/finish.yml

- name: Name the hosts that were left out
  import_playbook: stages/left_out.yml
