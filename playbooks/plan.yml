---
# Shows what site.yml would do, and writes plan.json. It changes nothing on any node.
- name: Survey and plan
  import_playbook: stages/plan.yml

- name: Name the hosts that were left out
  import_playbook: stages/left_out.yml
