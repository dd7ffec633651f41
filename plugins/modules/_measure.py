#!/usr/bin/python
"""Tune or benchmark a node."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _measure
short_description: Tune or benchmark a node
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Runs the node's own C(tensorsmith tune) or C(tensorsmith bench).
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.tune) or C(tensorsmith.hpc.benchmark).
extends_documentation_fragment: [tensorsmith.hpc.providers, tensorsmith.hpc.site]
options:
  release:
    description: The release to tune. If empty, all are benchmarked.
    type: str
    default: ""
  baseline:
    description: A release whose official counterpart is installed, to compare with.
    type: str
    default: ""
  arguments:
    description: For the command.
    type: list
    elements: str
    default: []
  folder:
    description: Set by the action plugin, to follow a command that has been started.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Tune or benchmark a node
  tensorsmith.hpc._measure:
    prefix: /opt/tensorflow
    arguments: [bench, --rounds=3]
"""

RETURN = r"""
report:
  description: What the command printed as JSON.
  returned: unless in check mode
  type: dict
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import PROVIDERS, STRINGS, TEXT, ArgumentSpec, execute, installers, nothing
from ..module_utils._release.measure import MeasureRequest, measure

SPEC: ArgumentSpec = {**PROVIDERS, "release": TEXT, "baseline": TEXT, "folder": TEXT, "arguments": STRINGS}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return measure(load(MeasureRequest, params), installers(params, context))


if __name__ == "__main__":
    execute(SPEC, work, nothing)
