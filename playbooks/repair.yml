---
# As site.yml, and a live release whose files have changed is replaced by a new one. Running jobs keep the old one.
- name: Mark the releases that have changed
  import_playbook: stages/examine.yml
  vars:
    __tensorsmith_condemn: true

- name: Replace them
  import_playbook: site.yml
