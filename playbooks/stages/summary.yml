---
- name: Report
  hosts: "{{ ['tensorflow', 'tensorflow_builders'] | select('in', groups) if 'tensorflow' in groups else 'all' }}"
  gather_facts: false
  tags: deploy
  tasks:
    - name: Say what is where  # noqa: run-once[task]
      tensorsmith.hpc._summary:
        plan: "{{ __tensorsmith.plan }}"
      run_once: true

    - name: End with an error if a host was left out
      ansible.builtin.fail:
        msg: This host could not be reached, so nothing was done on it. Run again to catch up.
      when: inventory_hostname in __tensorsmith.plan.unreachable
