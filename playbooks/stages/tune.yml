---
- name: Tune
  hosts: "{{ groups | tensorsmith.hpc._hosts('measuring') }}"
  gather_facts: false
  tags: tune
  tasks:
    - name: Search on one node of each class, which takes minutes
      tensorsmith.hpc._measure:
        request: "{{ item.request }}"
      loop: "{{ __tensorsmith.measurements[inventory_hostname].tunes }}"
      loop_control:
        label: "{{ item.request.release }} {{ item.request.arguments[1] }}"
      register: __tuned

    - name: Give the results to the rest of the class
      tensorsmith.hpc._profiles:
        request:
          - "{{ item.request }}"
          - results: "{{ {item.tuned: __found.report.result} }}"
      loop: "{{ __tensorsmith.measurements[inventory_hostname].adoptions }}"
      loop_control:
        label: "{{ item.request.release }} {{ item.tuned }}"
      when: __found.report is defined
      vars:
        __found: "{{ hostvars[item.host]['__tuned'].results[item.number] | default({}) }}"
