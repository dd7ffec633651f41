---
- name: Add an ordinary user, who owns nothing of the installation
  ansible.builtin.user:
    name: student
    uid: 1001
    password: "*"
    shell: /bin/bash
