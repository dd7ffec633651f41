---
# Stops the running builds, or the one whose key is in tensorflow_cancel. Their finished work is kept.
- name: Look at the builds
  import_playbook: stages/status.yml

- name: Cancel
  hosts: "{{ groups | tensorsmith.hpc._hosts }}"
  gather_facts: false
  tasks:
    - name: Stop the build
      tensorsmith.hpc._follow:
        store: "{{ item.store }}"
        build: "{{ item.build }}"
        cancel: true
      loop: "{{ __builds.unfinished[inventory_hostname] | default([]) }}"
      loop_control:
        label: "{{ item.build }}"
