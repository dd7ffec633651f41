#!/usr/bin/python
"""Decide whether this host may switch."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _gate
short_description: Decide whether this host may switch
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Runs on the controller. It fails if a node that shares the prefix, or an earlier batch, has failed.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.site).
options:
  followers:
    description: The hosts that were to check the release, with their host names.
    type: list
    elements: dict
    default: []
  waits:
    description: Whether this host is behind the first batch.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Decide whether this host may switch
  tensorsmith.hpc._gate:
    waits: true
"""

RETURN = r"""
hostnames:
  description: Those of the followers on which the release has run.
  returned: success
  type: list
"""
