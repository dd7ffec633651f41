---
- name: Get the kit
  import_playbook: ../lab/kit.yml

- name: Give the node a software stack, as a site would
  hosts: all
  gather_facts: false
  vars:
    ansible_user: root
  tasks:
    - name: Download Lmod's packages, as the node cannot
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, debs, "{{ lab }}/shared/debs", lmod]
        creates: "{{ lab }}/shared/debs"
      delegate_to: localhost

    - name: Install them
      ansible.builtin.raw: >-
        DEBIAN_FRONTEND=noninteractive apt-get -qqy install /shared/debs/*.deb && mkdir -p /etc/lmod/modules/foundation
      changed_when: true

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
