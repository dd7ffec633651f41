#!/usr/bin/python
"""Write the report, and show what is live."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _summary
short_description: Write the report, and show what is live
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Runs on the controller, once, at the end.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.site).
options:
  plan:
    description: The content of plan.json.
    type: dict
    required: true
  folder:
    description: The report folder.
    type: str
    required: true
  worked:
    description: Whether the plan had work for any host.
    type: bool
    required: true
  leaders:
    description: For each host that was behind, the one that switches for it.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Summarise
  tensorsmith.hpc._summary:
    plan: "{{ planned.plan }}"
  run_once: true
"""

RETURN = r"""
# Nothing is returned.
"""
