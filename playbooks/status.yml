---
# Shows each build that is running or has ended. It changes nothing.
- name: Look at the builds
  import_playbook: stages/plan.yml
  vars:
    __tensorsmith_operation: status
