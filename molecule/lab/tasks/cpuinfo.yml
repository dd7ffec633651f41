---
# The one library of the source build that Debian 12 lacks.
- name: Copy Debian 13's cpuinfo
  ansible.builtin.copy:
    src: "{{ lab }}/kit/debs/"
    dest: /root/debs/
    mode: "0644"

- name: Install it
  ansible.builtin.command:
    cmd: dpkg --install /root/debs/libcpuinfo0.deb /root/debs/libcpuinfo-dev.deb
    creates: /usr/include/cpuinfo.h
