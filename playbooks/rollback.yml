---
# Undoes the latest change of release, or goes back to tensorflow_rollback_to. It needs no network.
- name: Survey and plan
  import_playbook: stages/upkeep.yml
  vars:
    __tensorsmith_purpose: rollback

- name: Roll back
  hosts: "{{ groups | tensorsmith.hpc._hosts('acting') }}"
  gather_facts: false
  tasks:
    - name: Make the earlier release live
      tensorsmith.hpc._rollback:
        prefix: "{{ item.prefix }}"
        release: "{{ item.release }}"
        variant: "{{ item.variant }}"
        module_refresh: "{{ item.module_refresh }}"
      loop: "{{ __tensorsmith.orders[inventory_hostname] | default([]) }}"
      loop_control:
        label: "{{ item.release }}"

- name: Name the hosts that were left out
  import_playbook: stages/left_out.yml
