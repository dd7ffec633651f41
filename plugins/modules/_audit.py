#!/usr/bin/python
"""Report what differs from the plan."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _audit
short_description: Report what differs from the plan
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Runs on the controller, once. Writes audit.json, and fails if there is a finding.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.audit).
options:
  findings:
    description: Those of the plan.
    type: list
    elements: str
    required: true
  folder:
    description: The report folder.
    type: str
    required: true
  orders:
    description: For each host, the releases that it was to read.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Report what differs from the plan
  tensorsmith.hpc._audit:
    findings: []
    folder: reports
"""

RETURN = r"""
# Nothing is returned.
"""
