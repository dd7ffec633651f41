---
- name: Get the kit
  import_playbook: ../lab/kit.yml

- name: Give the node a module system
  hosts: all
  gather_facts: false
  tasks:
    - name: Install Lmod
      ansible.builtin.import_tasks: ../lab/tasks/lmod.yml

    - name: Copy the Bazel rules that every workspace loads
      ansible.builtin.copy:
        src: "{{ lab }}/kit/repositories/{{ item }}"
        dest: /opt/repositories/
        mode: "0644"
      loop: [rules_cc, rules_java]
