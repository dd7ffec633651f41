---
- name: Install Bazels side by side
  hosts: all
  gather_facts: false
  tasks:
    - name: Install each major version
      ansible.builtin.include_role:
        name: tensorsmith.hpc.bazel
      vars:
        bazel_version: "{{ item }}"
        bazel_origin: conda-forge
      loop: [4.2.2, 5.4.1, 6.5.0, 7.7.1, 9.0.0]
