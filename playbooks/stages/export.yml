---
- name: Hand over finished builds
  hosts: "{{ groups | tensorsmith.hpc._hosts('exporting') }}"
  gather_facts: false
  strategy: linear
  tags: deploy
  vars:
    __work: "{{ __tensorsmith.work[inventory_hostname] | default(__tensorsmith.idle) }}"
  tasks:
    - name: Copy to the controller each wheel that other nodes need
      tensorsmith.hpc._fetch_build:
        src: "{{ item.src }}"
        dest: "{{ item.dest }}"
      loop: "{{ __work.exports }}"
      loop_control:
        label: "{{ item.src }}"
