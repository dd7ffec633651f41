---
- name: Set up the site
  hosts: all
  gather_facts: false
  tasks:
    - name: Add a user
      ansible.builtin.import_tasks: ../lab/tasks/user.yml

    - name: Install Lmod
      ansible.builtin.import_tasks: ../lab/tasks/lmod.yml
      when: inventory_hostname == 'head'

    - name: Install Environment Modules
      ansible.builtin.raw: >-
        apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install
        environment-modules && echo 'module use /shared/apps/modules' >/etc/profile.d/zz-site.sh
      changed_when: true
      when: inventory_hostname == 'old1'

    - name: Make one node older
      ansible.builtin.import_tasks: ../lab/tasks/older_cpu.yml
      when: inventory_hostname == 'old1'

    - name: Give the site a TensorFlow and a Python of its own, and have Lmod track what is loaded
      ansible.builtin.shell: |
        mkdir -p /shared/apps/modules/tensorflow /shared/apps/modules/Python /shared/apps/lmod
        cd /shared/apps
        echo 'whatis("Built by hand.")' >modules/tensorflow/2.4.lua
        printf '#%%Module\nprepend-path PATH /usr/bin\n' >modules/Python/3.11
        cat >lmod/SitePackage.lua <<'END'
        require("Hook").register("load", function(t) io.stderr:write("tracked ", t.modFullName, "\n") end)
        END
        echo 'export LMOD_PACKAGE_PATH=/shared/apps/lmod; module use /shared/apps/modules' >/etc/profile.d/zz-site.sh
      changed_when: true
      when: inventory_hostname == 'head'
