---
- name: Tune
  hosts: "{{ groups | tensorsmith.hpc._hosts('measuring') }}"
  gather_facts: false
  strategy: linear
  tags: tune
  vars:
    __may_be_put_off: true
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
          - results: "{{ {item.tuned: __search.report.result} }}"
            no_job: "{{ inventory_hostname in __tensorsmith.writers }}"
      delegate_to: "{{ __tensorsmith.writers[inventory_hostname] | default(omit) }}"
      loop: "{{ __tensorsmith.measurements[inventory_hostname].adoptions }}"
      loop_control:
        label: "{{ item.request.release }} {{ item.tuned }}"
      when: __search.report is defined
      vars:
        __search: "{{ hostvars[item.host]['__tuned'].results[item.number] | default({}) }}"
