---
- name: Finish
  hosts: "{{ groups | tensorsmith.hpc._hosts('acting') }}"
  gather_facts: false
  strategy: linear
  tags: always
  tasks:
    - name: Confirm what is live, and free the prefix
      tensorsmith.hpc._run:
        request:
          - "{{ __tensorsmith.orders[inventory_hostname][0].request }}"
          - ending: true
      delegate_to: "{{ __tensorsmith.writers[inventory_hostname] | default(omit) }}"
      when: inventory_hostname in __tensorsmith.orders
