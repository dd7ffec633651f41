---
- name: Get the kit
  import_playbook: ../lab/kit.yml

- name: Get the farm's programs, and make its certificates
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Copy the programs to where all nodes see them
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, farm, "{{ lab }}/shared/farm"]
        creates: "{{ lab }}/shared/farm"

    # The client's key is in the old format, which Bazel itself cannot read.
    - name: Make an authority, and certificates for the server and the client
      ansible.builtin.shell:
        cmd: |
          set -e
          openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=authority -keyout ca.key -out ca.crt
          for name in server client; do
              openssl genrsa -traditional -out $name.key 2048
              openssl req -x509 -key $name.key -subj /CN=$name -CA ca.crt -CAkey ca.key -out $name.crt \
                  -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
          done
          cp ca.crt server.crt server.key shared/farm/
        chdir: "{{ lab }}"
        creates: "{{ lab }}/client.crt"

- name: Install what each machine needs
  hosts: all
  gather_facts: false
  tasks:
    - name: Install cpuinfo
      ansible.builtin.import_tasks: ../lab/tasks/cpuinfo.yml
      when: inventory_hostname != 'server'

    - name: Install the database, or the builder's compiler and headers
      ansible.builtin.raw: >-
        apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install
        {{ 'postgresql' if inventory_hostname == 'server' else (['g++'] + tensorflow_system_packages) | join(' ') }}
      changed_when: true
      when: inventory_hostname != 'builder'
