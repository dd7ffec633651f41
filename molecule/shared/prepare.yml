---
- name: Set up the site
  hosts: all
  gather_facts: false
  tasks:
    - name: Add a user
      ansible.builtin.import_tasks: ../lab/tasks/user.yml

    - name: Install Lmod
      ansible.builtin.import_tasks: ../lab/tasks/lmod.yml
      when: inventory_hostname == 'reader'

    - name: Make one node older
      ansible.builtin.import_tasks: ../lab/tasks/older_cpu.yml
      when: inventory_hostname == 'old1'

    - name: Make the shared folder, and tell Lmod of it
      ansible.builtin.shell: mkdir -p /shared/apps && echo 'module use /shared/apps/modules' >/etc/profile.d/zz-site.sh
      changed_when: true

    - name: Mount it read-only on one node  # noqa: command-instead-of-module
      ansible.builtin.command: mount --bind -o ro /shared/apps /shared/apps
      changed_when: true
      when: inventory_hostname == 'reader'

- name: Start the mirror
  hosts: head
  gather_facts: false
  tasks:
    - name: Put the wheels on it
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab.mirror, "{{ lab }}/shared/mirror", "tflite-runtime==2.14.0",
               "numpy==1.24.4", "archspec==0.2.7", "flatbuffers==25.2.10", "iced-x86==1.21.0"]
        chdir: "{{ playbook_dir }}/.."
      delegate_to: localhost
      changed_when: true

    - name: Serve it on loopback, until the node ends
      ansible.builtin.shell: >-
        setsid -f python3 -m http.server --bind 127.0.0.1 --directory /shared/mirror 8731 </dev/null >/dev/null 2>&1
      changed_when: true
