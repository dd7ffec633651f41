---
- name: Set up the site
  hosts: all
  gather_facts: false
  vars:
    ansible_user: root
    __options: {vm-nolock: "vers=3,nolock", vm-old: "vers=4.2,ro"}
  tasks:
    - name: Export a software group's folder, with root_squash
      ansible.builtin.raw: >-
        install -d -o scientist -g scientist -m 2775 /apps
        && echo '/apps 192.0.2.0/24(rw,async,no_subtree_check)' >/etc/exports
        && printf '[nfsd]\ngrace-time=10\nlease-time=10\n' >/etc/nfs.conf && echo 10 >/proc/sys/fs/lease-break-time
        && systemctl start nfs-server
        && useradd --create-home --groups scientist --password '*' deputy
      changed_when: true
      when: inventory_hostname == 'vm-head'

    - name: Mount it
      ansible.builtin.raw: mkdir /apps && mount -o {{ __options[inventory_hostname] }} 192.0.2.1:/apps /apps
      changed_when: true
      when: inventory_hostname in __options
