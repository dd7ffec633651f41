#!/usr/bin/python
"""Fetch on the controller what nodes need."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _collect
short_description: Fetch on the controller what nodes need
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Fills the depot in the report folder.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.site).
options:
  downloads:
    description: From the plan.
    type: list
    elements: str
    required: true
  depot:
    description: Its folder.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Fetch on the controller what nodes need
  tensorsmith.hpc._collect:
    downloads: []
    depot: reports/depot
"""

RETURN = r"""
# Nothing is returned.
"""
