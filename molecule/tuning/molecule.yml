---
# Real TensorFlow of two eras under run, freeze, bench and tune, on two nodes of one class with a real Slurm.
platforms:
  - name: node1
  - name: node2
provisioner:
  inventory:
    group_vars:
      all:
        tensorflow_origin: pypi
        tensorflow_engines: [litert, openvino]
    host_vars:
      node1:
        tensorflow_variants:
          default: {}
          old: {version: "1.15", engines: []}
