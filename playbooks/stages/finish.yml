---
- name: Finish
  hosts: "{{ groups | tensorsmith.hpc._hosts('acting') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Confirm what is live, and free the prefix
      tensorsmith.hpc._run:
        request:
          - "{{ __tensorsmith.orders[inventory_hostname][0].request }}"
          - ending: true
      when: inventory_hostname in __tensorsmith.orders
