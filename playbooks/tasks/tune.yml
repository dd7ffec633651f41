---
- name: Search for the fastest settings on one node of each class, which takes minutes
  tensorsmith.hpc._measure:
    request: "{{ item.request }}"
  loop: "{{ __tensorsmith.measurements[inventory_hostname].tunes | default([]) }}"
  loop_control:
    label: "{{ item.request.release }} {{ item.request.arguments[1] }}"
  register: __tuned

- name: Give the results to the rest of the class
  tensorsmith.hpc._profiles:
    request:
      - "{{ item.request }}"
      - results: "{{ {item.tuned: __search.report.result} }}"
        no_job: "{{ inventory_hostname in __tensorsmith.writers }}"
  delegate_to: "{{ __tensorsmith.writers[inventory_hostname] | default(omit) }}"
  loop: "{{ __tensorsmith.measurements[inventory_hostname].adoptions | default([]) }}"
  loop_control:
    label: "{{ item.request.release }} {{ item.tuned }}"
  when: __search.report is defined
  vars:
    __search: "{{ hostvars[item.host]['__tuned'].results[item.number] | default({}) }}"
