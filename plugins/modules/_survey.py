#!/usr/bin/python
"""Survey a node."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _survey
short_description: Survey a node
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Reads the CPU, memory, disks, system, Pythons, compilers and what is under the prefix. It changes nothing.
  - The action plugin fills in the options from the host's settings.
  - Private to the collection, and may change. Use the role C(tensorsmith.hpc.survey).
extends_documentation_fragment: [tensorsmith.hpc.request, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Survey a node
  tensorsmith.hpc._survey:
    request: "{{ item.request }}"
"""

RETURN = r"""
survey:
  description: The facts.
  returned: when the node was reached
  type: dict
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import execute, nothing
from ..module_utils._survey.survey import SurveyRequest, survey


def work(request: Mapping[str, Any], context: Context) -> Outcome:
    return Outcome(False, {"survey": survey(load(SurveyRequest, request))})


if __name__ == "__main__":
    execute(work, nothing)
