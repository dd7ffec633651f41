---
namespace: tensorsmith
name: hpc
version: 0.3.0
readme: README.md
authors:
  - The Tensorsmith developers
description: TensorFlow compiled for each node's hardware, verified, and switched in atomically.
license:
  - Apache-2.0
tags: [hpc, tensorflow, linux, tools]
dependencies: {}
build_ignore:
  - ".*"
  - "*.tar.gz"
  - "*/.*"
  - "*/__pycache__"
  - ansible.cfg
  - benchmarks
  - cluster
  - dist
  - molecule
  - pyproject.toml
  - reports
  - run
  - scripts
  - site.yml
  - test
  - tests
