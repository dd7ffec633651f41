---
- name: Prepare as for the source build
  import_playbook: ../source/prepare.yml

- name: Give the node Podman, and an image of itself while it is bare
  hosts: all
  gather_facts: false
  tasks:
    - name: Pack the node  # noqa: command-instead-of-module
      ansible.builtin.command:
        cmd: tar --create --one-file-system --exclude=./var/tmp --exclude=./tmp/* --file=/var/tmp/base.tar --directory=/ .
        creates: /var/tmp/base.tar

    - name: Install Podman
      ansible.builtin.raw: >-
        apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install podman crun
      changed_when: true

    - name: Tell it that the node has no systemd and no cgroups of its own
      ansible.builtin.copy:
        dest: /etc/containers/containers.conf
        mode: "0644"
        content: |
          [containers]
          cgroups = "disabled"
          default_ulimits = []
          [engine]
          cgroup_manager = "cgroupfs"
          events_logger = "none"

    # An overlay cannot lie on the node's own overlay, and crun rejects hybrid cgroups.
    - name: Give it storage, and import the image  # noqa: command-instead-of-module
      ansible.builtin.shell: >-
        mkdir -p /var/lib/containers && mount -t tmpfs tmpfs /var/lib/containers
        && { ! mountpoint -q /sys/fs/cgroup/unified || umount /sys/fs/cgroup/unified; }
        && podman import /var/tmp/base.tar localhost/base
      changed_when: true
