---
- name: Confirm what is live, and unlock the prefix
  tensorsmith.hpc._run:
    request:
      - "{{ __tensorsmith.orders[inventory_hostname][0].request }}"
      - ending: true
  delegate_to: "{{ __tensorsmith.writers[inventory_hostname] | default(omit) }}"
  when: inventory_hostname in __tensorsmith.orders
