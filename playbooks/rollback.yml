---
# Undoes the latest change of release, or goes back to tensorflow_rollback_to. It needs no network.
- name: Survey and plan
  import_playbook: stages/plan.yml
  vars:
    __tensorsmith_operation: rollback

- name: Roll back
  hosts: "{{ groups | tensorsmith.hpc._hosts('acting') }}"
  gather_facts: false
  tasks:
    - name: Make the earlier release live
      tensorsmith.hpc._rollback:
        request: "{{ item.request }}"
      loop: "{{ __tensorsmith.orders[inventory_hostname] | default([]) }}"
      loop_control:
        label: "{{ item.request.release }}"

- name: Name the hosts that were left out
  import_playbook: stages/left_out.yml
