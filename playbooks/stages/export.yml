---
- name: Hand over finished builds
  hosts: "{{ '__tensorsmith_pending' if '__tensorsmith_pending' in groups else '!all' }}"
  gather_facts: false
  tags: deploy
  tasks:
    - name: Copy to the controller each wheel that other nodes need
      tensorsmith.hpc._fetch_build:
        src: "{{ item.src }}"
        dest: "{{ item.dest }}"
      loop: "{{ __tensorsmith.work[inventory_hostname].exports }}"
      loop_control:
        label: "{{ item.src }}"
