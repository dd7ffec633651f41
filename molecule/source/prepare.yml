---
- name: Get the kit
  import_playbook: ../lab/kit.yml

- name: Add the one library that Debian 12 lacks
  hosts: all
  gather_facts: false
  tasks:
    - name: Copy Debian 13's cpuinfo
      ansible.builtin.copy:
        src: "{{ lab }}/kit/debs/"
        dest: /root/debs/
        mode: "0644"

    - name: Install it
      ansible.builtin.command:
        cmd: dpkg --install /root/debs/libcpuinfo0.deb /root/debs/libcpuinfo-dev.deb
        creates: /usr/include/cpuinfo.h
