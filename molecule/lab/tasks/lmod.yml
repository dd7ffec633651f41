---
- name: Install Lmod
  ansible.builtin.raw: >-
    apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install lmod
  changed_when: true

- name: Make a folder for the site's modulefiles
  ansible.builtin.file:
    path: /etc/lmod/modules/{{ item }}
    state: directory
    mode: "0755"
  loop: [foundation, gcc]
