---
# Writes report.html from the nodes as they are, and the latest benchmarks. It changes nothing on any node.
- name: Survey and plan
  import_playbook: stages/plan.yml
  vars:
    __tensorsmith_operation: report

- name: Write the report
  import_playbook: stages/report.yml

- name: Name the hosts that were left out
  import_playbook: stages/left_out.yml
