---
- name: Name the hosts that were left out
  hosts: "{{ groups | tensorsmith.hpc._hosts('ending') }}"
  gather_facts: false
  strategy: linear
  tags: always
  vars:
    __put_off: "{{ ansible_facts[__tensorsmith.put_off] | default('') }}"
    __why: "{{ __tensorsmith.left_out[inventory_hostname] | default(__put_off and 'This host was put off. ' ~ __put_off) }}"
  tasks:
    - name: End with an error
      ansible.builtin.fail:
        msg: "{{ __why }}"
      when: __why is truthy
