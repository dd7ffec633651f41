---
# Removes all that Tensorsmith made on the nodes, compiled wheels included. Try it with --check first.
- name: Survey and plan
  import_playbook: stages/upkeep.yml
  vars:
    __tensorsmith_purpose: uninstall

- name: Uninstall
  hosts: "{{ groups | tensorsmith.hpc._hosts('acting') }}"
  gather_facts: false
  tasks:
    - name: Remove what we made
      tensorsmith.hpc._uninstall:
        prefix: "{{ item.prefix }}"
        whole: "{{ item.whole }}"
        only_for: "{{ item.only_for }}"
        build_dir: "{{ item.build_dir }}"
        modulefiles: "{{ item.modulefiles }}"
      loop: "{{ __tensorsmith.orders[inventory_hostname] | default([]) }}"
      loop_control:
        label: "{{ item.prefix }}"

- name: Name the hosts that were left out
  import_playbook: stages/left_out.yml
