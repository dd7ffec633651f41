---
- name: Name the hosts that were left out
  hosts: "{{ groups | tensorsmith.hpc._hosts('unreachable') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: End with an error
      ansible.builtin.fail:
        msg: This host could not be reached, so nothing was done on it. Run again to catch up.
