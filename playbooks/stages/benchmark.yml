---
- name: Benchmark
  hosts: "{{ groups | tensorsmith.hpc._hosts('measuring') }}"
  gather_facts: false
  tasks:
    - name: Compare builds and settings on one node of each class, which takes minutes
      tensorsmith.hpc._measure:
        prefix: "{{ item.prefix }}"
        baseline: "{{ item.baseline }}"
        arguments: "{{ item.arguments }}"
        conda_channel: "{{ item.conda_channel }}"
      loop: "{{ __tensorsmith.measurements[inventory_hostname].benchmarks }}"
      loop_control:
        label: "{{ item.class }}"
      register: __benchmarked
