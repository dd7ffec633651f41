#!/usr/bin/python
"""Copy a build from a node's store to the controller."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _fetch_build
short_description: Copy a build from a node's store to the controller
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Other nodes get it from there. The copy is checked against the build's digests.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.site).
options:
  src:
    description: The build's folder on the node.
    type: str
    required: true
  dest:
    description: Its folder on the controller.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Fetch the build
  tensorsmith.hpc._fetch_build:
    src: /opt/tensorflow/wheels/{{ built.key }}
    dest: reports/wheels/{{ built.key }}
"""

RETURN = r"""
# Nothing is returned.
"""
