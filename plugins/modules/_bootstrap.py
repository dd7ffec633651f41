#!/usr/bin/python
"""Put a Python on a node that has none that is new enough."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _bootstrap
short_description: Put a Python on a node that has none that is new enough
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Needs only a POSIX shell on the node, and no root.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.bootstrap).
options: {}
"""

EXAMPLES = r"""
- name: Put a Python on a node that has none that is new enough
  tensorsmith.hpc._bootstrap:
"""

RETURN = r"""
# Nothing is returned.
"""
