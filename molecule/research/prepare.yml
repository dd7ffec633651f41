---
- name: Set up the site
  hosts: all
  gather_facts: false
  tasks:
    - name: Add a user
      ansible.builtin.import_tasks: ../lab/tasks/user.yml

    - name: Start Slurm
      ansible.builtin.import_tasks: ../lab/tasks/slurm.yml

    - name: Install Lmod
      ansible.builtin.import_tasks: ../lab/tasks/lmod.yml

    - name: Install Open MPI
      ansible.builtin.raw: >-
        DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install libopenmpi-dev
      changed_when: true

    - name: Copy the site's modulefiles
      ansible.builtin.copy:
        src: files/modules/
        dest: /etc/lmod/modules/
        mode: "0644"
        directory_mode: "0755"

    - name: Copy the source of a custom op
      ansible.builtin.copy:
        src: files/doubler-1.0
        dest: /tmp/
        mode: "0644"

    # Only the module leads to the compiler wrapper, as on a cluster. Both nodes' names lead to loopback.
    - name: Move MPI off the path, pack the custom op, and make a shared folder for the user
      ansible.builtin.shell: >-
        mkdir -p /opt/mpi/bin && for name in mpicc mpicxx mpirun;
        do ln -s /usr/bin/$name.openmpi /opt/mpi/bin/$name && rm /usr/bin/$name; done
        && tar -czf /tmp/op.tar.gz -C /tmp doubler-1.0 && cp /tmp/op.tar.gz /shared/doubler-1.0.tar.gz
        && install -d -o student /shared/work && echo '127.0.0.1 node1 node2' >>/etc/hosts
        && echo 'module use /shared/modules' >/etc/profile.d/zz-site.sh
      changed_when: true
