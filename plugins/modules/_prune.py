#!/usr/bin/python
"""Remove the releases that nobody needs."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _prune
short_description: Remove the releases that nobody needs
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Keeps what is live, the one before, and what is pinned or in use.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.prune).
options:
  prefix:
    description: The installation.
    type: path
    required: true
  pins:
    description: Names of releases, or versions.
    type: list
    elements: str
    default: []
  in_use:
    description: Releases that were seen in use.
    type: list
    elements: str
    default: []
  module_refresh:
    description: A command that rebuilds the module system's cache.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Remove the releases that nobody needs
  tensorsmith.hpc._prune:
    prefix: /opt/tensorflow
"""

RETURN = r"""
said:
  description: Lines for the operator.
  returned: success
  type: list
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.layout import Prefix
from ..module_utils._base.records import load
from ..module_utils._entry import STRINGS, ArgumentSpec, execute
from ..module_utils._upkeep.prune import PruneRequest, prune

SPEC: ArgumentSpec = {
    "prefix": {"type": "path", "required": True},
    "pins": STRINGS,
    "in_use": STRINGS,
    "module_refresh": STRINGS,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return prune(Prefix(Path(params["prefix"])), load(PruneRequest, params), context)


if __name__ == "__main__":
    execute(SPEC, work)
