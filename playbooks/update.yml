---
# Resolves the packages again, writes new locks, and shows what site.yml would then change. It changes no node.
- name: Resolve again, and plan
  import_playbook: plan.yml
  vars:
    __tensorsmith_operation: update
