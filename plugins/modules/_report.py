#!/usr/bin/python
"""Write report.html and report.json."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _report
short_description: Write report.html and report.json
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Runs on the controller, once. It keeps each class's latest benchmark in the report folder.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.report).
options:
  plan:
    description: The content of plan.json.
    type: dict
    required: true
  folder:
    description: The report folder.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Write report.html and report.json
  tensorsmith.hpc._report:
    plan: "{{ planned.plan }}"
    folder: reports
  run_once: true
"""

RETURN = r"""
# Nothing is returned.
"""
