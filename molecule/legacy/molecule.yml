---
# Old official wheels, side by side, on the Python that they need and the node lacks.
platforms:
  - name: node
provisioner:
  inventory:
    group_vars:
      all:
        tensorflow_origin: pypi
        tensorflow_variants:
          one: {version: "1.15"}
          two: {version: "2.0"}
