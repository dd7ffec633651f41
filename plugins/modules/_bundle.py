#!/usr/bin/python
"""Write a bundle."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _bundle
short_description: Write a bundle
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Runs on the controller, once, after all has been fetched.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.bundle).
options:
  supply:
    description: From the plan.
    type: dict
    required: true
  own_files:
    description: From the plan.
    type: dict
    required: true
  folder:
    description: The report folder.
    type: str
    required: true
  dest:
    description: The bundle. If empty, it goes to the report folder.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Write a bundle
  tensorsmith.hpc._bundle:
    supply: {}
    own_files: {}
    folder: reports
"""

RETURN = r"""
# Nothing is returned.
"""
