---
# Several Bazel majors from conda-forge, and each kind of compiler, with our flags on a small workspace.
platforms:
  - name: node
provisioner:
  playbooks:
    converge: converge.yml
