#!/usr/bin/python
"""Show the builds on all hosts."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _status
short_description: Show the builds on all hosts
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Runs on the controller, once, after the survey.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.status).
"""

EXAMPLES = r"""
- name: Show the builds on all hosts
  tensorsmith.hpc._status:
  run_once: true
"""

RETURN = r"""
unfinished:
  description: For each host, the store and key of each build that a cancel would stop.
  returned: success
  type: dict
"""
