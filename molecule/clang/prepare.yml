---
- name: Get the kit
  import_playbook: ../lab/kit.yml

- name: Give the nodes a software stack, as a site would
  hosts: all
  gather_facts: false
  vars:
    ansible_user: root
  tasks:
    - name: Install Lmod
      ansible.builtin.import_tasks: ../lab/tasks/lmod.yml

    - name: Install the libraries
      ansible.builtin.import_tasks: ../lab/tasks/foundation.yml

    - name: Write their modulefile
      ansible.builtin.copy:
        dest: /etc/lmod/modules/foundation/1.0.lua
        mode: "0644"
        content: |
          prepend_path("CPATH", "/opt/foundation/include")
          prepend_path("LIBRARY_PATH", "/opt/foundation/lib")
          prepend_path("LD_LIBRARY_PATH", "/opt/foundation/lib")

    - name: Fill the login environment with what would spoil the build
      ansible.builtin.copy:
        dest: /etc/profile.d/spoil.sh
        mode: "0644"
        content: export CC=/bin/false TF_NEED_CUDA=1 PREFIX=/leaked CPATH=/leaked LD_LIBRARY_PATH=/leaked
