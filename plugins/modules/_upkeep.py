#!/usr/bin/python
"""Plan a rollback, a prune or an uninstall."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _upkeep
short_description: Plan a rollback, a prune or an uninstall
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Runs on the controller, once, after the survey. It needs no network.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.rollback).
options:
  purpose:
    description: The playbook that it is for.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Plan a rollback, a prune or an uninstall
  tensorsmith.hpc._upkeep:
    purpose: prune
"""

RETURN = r"""
orders:
  description: For each host, the modules' arguments.
  returned: success
  type: dict
"""
