---
- name: Fetch for the nodes
  hosts: "{{ groups | tensorsmith.hpc._hosts('switching') }}"
  gather_facts: false
  strategy: linear
  tags: deploy
  tasks:
    - name: Fetch for the nodes
      ansible.builtin.import_tasks: ../tasks/collect.yml
      vars:
        __stages: [deploy]

- name: Install on shared prefixes, and check from every node
  hosts: "{{ groups | tensorsmith.hpc._hosts('sharing') }}"
  gather_facts: false
  strategy: linear
  tags: deploy
  vars:
    __work: "{{ __tensorsmith.work[inventory_hostname] | default(__tensorsmith.idle) }}"
    __switch: false
    __may_be_put_off: true
  tasks:
    - name: Install and verify on one node of each class
      ansible.builtin.import_tasks: ../tasks/releases.yml

    - name: Check that this node can use the result
      tensorsmith.hpc._check:
        request: "{{ item.request }}"
      loop: "{{ __work.checks }}"
      loop_control:
        label: "{{ item.request.release }}"
      register: __checked

- name: Install, verify and switch
  hosts: "{{ groups | tensorsmith.hpc._hosts('switching') }}"
  serial: >-
    {{ hostvars[groups[groups | tensorsmith.hpc._hosts('switching')][0]]['__tensorsmith'].batches
       if groups | tensorsmith.hpc._hosts('switching') in groups else 0 }}
  gather_facts: false
  strategy: linear
  tags: deploy
  vars:
    __work: "{{ __tensorsmith.work[inventory_hostname] | default(__tensorsmith.idle) }}"
    __switch: true
    __may_be_put_off: true
    __waits: "{{ inventory_hostname in __tensorsmith.waiting }}"
  tasks:
    - name: See that the nodes before this one came through
      tensorsmith.hpc._gate:
        followers: "{{ __work.followers }}"
        waits: "{{ __waits }}"
      when: __waits or __work.followers is truthy
      register: __gate

    - name: Bring this node up to date
      ansible.builtin.import_tasks: ../tasks/releases.yml

- name: Retire and tidy
  hosts: "{{ groups | tensorsmith.hpc._hosts('tidying') }}"
  gather_facts: false
  strategy: linear
  tags: deploy
  vars:
    __may_be_put_off: true
  tasks:
    - name: Retire what is named, and bring the links, modules and command up to date
      tensorsmith.hpc._tidy:
        request: "{{ item.request }}"
      delegate_to: "{{ __tensorsmith.writers[inventory_hostname] | default(omit) }}"
      loop: "{{ __tensorsmith.work[inventory_hostname].tidying | default([]) }}"
      loop_control:
        label: "{{ item.request.prefix }}"
