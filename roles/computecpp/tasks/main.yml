---
- name: Provide ComputeCpp
  tensorsmith.hpc._toolkit:
    name: computecpp
    prefix: "{{ computecpp_prefix }}"
    path: "{{ computecpp_path }}"
    archives: "{{ computecpp_archives }}"
    conda_channel: "{{ computecpp_conda_channel }}"
  register: computecpp_result
