---
# Compares the official wheel and each variant, untuned and tuned, on one node of each class.
- name: Survey and plan
  import_playbook: stages/plan.yml
  vars:
    __tensorsmith_operation: benchmark

- name: Benchmark
  import_playbook: stages/benchmark.yml

- name: Write the report
  import_playbook: stages/report.yml

- name: Name the hosts that were left out
  import_playbook: stages/left_out.yml
