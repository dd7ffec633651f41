---
# The source build's libraries in /opt/foundation, as a site's software stack would have them.
- name: Copy the libraries  # noqa: command-instead-of-module
  ansible.builtin.shell: >-
    set -o pipefail; tar -C {{ lab | quote }}/kit -c foundation
    | ssh -F {{ lab | quote }}/ssh_config {{ inventory_hostname | quote }} tar -C /opt -x
  args:
    executable: bash
  delegate_to: localhost
  changed_when: true
