---
# Collects all that the plan needs into one file, for tensorflow_bundle. It changes nothing on any node.
- name: Survey and plan
  import_playbook: stages/plan.yml
  vars:
    __tensorsmith_operation: bundle

- name: Make the bundle
  hosts: "{{ groups | tensorsmith.hpc._hosts }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Fetch for the nodes
      ansible.builtin.import_tasks: tasks/collect.yml
      vars:
        __stages: [build, deploy]

    - name: Write it  # noqa: run-once[task]
      tensorsmith.hpc._bundle:
        supply: "{{ __tensorsmith.supply }}"
        own_files: "{{ __tensorsmith.own_files }}"
        folder: "{{ __tensorsmith.reports }}"
        dest: "{{ tensorflow_bundle | default('', true) }}"
      run_once: true

- name: Name the hosts that were left out
  import_playbook: stages/left_out.yml
