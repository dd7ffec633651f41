---
- name: Start the server
  hosts: server
  gather_facts: false
  tasks:
    - name: Configure BuildGrid
      ansible.builtin.copy:
        src: buildgrid.conf
        dest: /etc/buildgrid.yml
        mode: "0644"

    - name: Start the database on its own socket, and BuildGrid on the lab's network
      ansible.builtin.shell:
        cmd: |
          set -e
          install -d -o postgres /run/postgresql /srv/cas
          chown postgres /shared/farm/server.key
          pg_ctlcluster 15 main start -- -o "-c listen_addresses= -c fsync=off"
          as_postgres="nsenter --net=/run/island runuser -u postgres --"
          $as_postgres /shared/farm/bin/bgd migrate apply postgresql+psycopg2:///postgres
          setsid -f $as_postgres /shared/farm/bin/bgd server start /etc/buildgrid.yml >/var/log/buildgrid 2>&1
          timeout 60 nsenter --net=/run/island bash -c 'until : </dev/tcp/127.0.0.1/50052; do sleep 0.5; done'
        chdir: /
        creates: /var/log/buildgrid

- name: Put the workers' script in place
  hosts: workers
  gather_facts: false
  tasks:
    - name: Copy it
      ansible.builtin.copy:
        src: start-worker.sh
        dest: /usr/local/bin/start-worker
        mode: "0755"
