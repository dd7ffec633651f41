---
- name: Get the kit
  import_playbook: ../lab/kit.yml

- name: Make the builder a Slurm cluster of one node
  hosts: builder
  gather_facts: false
  tasks:
    - name: Start Slurm
      ansible.builtin.import_tasks: ../lab/tasks/slurm.yml

- name: Serve a cache on the lab's own network
  hosts: second
  gather_facts: false
  tasks:
    - name: Install nginx
      ansible.builtin.raw: >-
        apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install nginx-light
      changed_when: true

    - name: Configure it
      ansible.builtin.copy:
        dest: "{{ item.key }}"
        content: "{{ item.value }}"
        mode: "0644"
      loop: "{{ __files | dict2items }}"
      vars:
        __files:
          /etc/nginx/users: "admin:{PLAIN}open-sesame\n"
          /etc/nginx/nginx.conf: |
            user root;
            events {}
            http { server {
              listen 127.0.0.1:8080; root /srv; client_max_body_size 0;
              dav_methods PUT; create_full_put_path on;
              auth_basic cache; auth_basic_user_file users;
            } }
