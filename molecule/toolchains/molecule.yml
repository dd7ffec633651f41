---
# Each Bazel major that conda-forge has, and each kind of compiler, with our flags on a small workspace.
platforms:
  - name: node
provisioner:
  playbooks:
    converge: converge.yml
