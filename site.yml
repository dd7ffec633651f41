---
- name: Provision TensorFlow
  import_playbook: playbooks/site.yml
