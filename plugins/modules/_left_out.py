#!/usr/bin/python
"""Fail a host that the run could not serve."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _left_out
short_description: Fail a host that the run could not serve
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Runs on the controller. Unlike M(ansible.builtin.fail), it shows a reason once, however many hosts share it.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.site).
options:
  reason:
    description: The cause and the remedy.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Fail a host that the run could not serve
  tensorsmith.hpc._left_out:
    reason: This host could not be reached. Run again to catch up.
"""

RETURN = r"""
# Nothing is returned.
"""
