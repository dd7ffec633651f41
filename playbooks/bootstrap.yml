---
# For nodes whose Python is too old or missing: puts one under the prefix, which the other playbooks then find.
- name: Give each node a Python
  hosts: "{{ groups | tensorsmith.hpc._hosts }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Install Python, unless the node has one
      tensorsmith.hpc._bootstrap:
