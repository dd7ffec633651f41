#!/usr/bin/python
"""Plan for all hosts of the play."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _plan
short_description: Plan for all hosts of the play
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Runs on the controller, once, after the survey. Shows the plan, and fails if it has problems.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.plan).
options:
  tried:
    description: Whether the hosts have made the trial of the prefix that an earlier call asked for.
    type: bool
    default: false
  operation:
    description: The name of a row in the table of operations.
    type: str
    default: plan
"""

EXAMPLES = r"""
- name: Plan
  tensorsmith.hpc._plan:
  run_once: true
"""

RETURN = r"""
plan:
  description: The content of plan.json.
  returned: success
  type: dict
work:
  description: For each host, the orders for what is still to be done.
  returned: success
  type: dict
"""
