---
- name: Name the hosts that were left out
  hosts: "{{ '__tensorsmith_unreachable' if '__tensorsmith_unreachable' in groups else '!all' }}"
  gather_facts: false
  tags: always
  tasks:
    - name: End with an error
      ansible.builtin.fail:
        msg: This host could not be reached, so nothing was done on it. Run again to catch up.
