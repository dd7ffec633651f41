---
- name: Report the hosts that were left out
  tensorsmith.hpc._left_out:
    reason: "{{ __reason }}"
  when: __reason is truthy
  tags: always
  vars:
    __put_off: "{{ ansible_facts[__tensorsmith.put_off] | default('') }}"
    __reason: >-
      {{ __tensorsmith.left_out[inventory_hostname] | default(__put_off and 'This host was put off. ' ~ __put_off) }}
