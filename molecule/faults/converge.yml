---
- name: Build once on each node, with nothing going wrong
  import_playbook: ../../playbooks/build.yml
