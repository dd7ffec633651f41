---
# Real CUDA and cuDNN on a node with no GPU, and the real tree's configure against them. It downloads about 6 GB.
platforms:
  - name: node
provisioner:
  playbooks:
    prepare: ../lab/kit.yml
    converge: converge.yml
