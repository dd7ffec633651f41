#!/usr/bin/python
"""Make an earlier release live again."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _rollback
short_description: Make an earlier release live again
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Switches one link. Jobs that are running keep the release that they started with.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.rollback).
options:
  prefix:
    description: The installation.
    type: path
    required: true
  release:
    description: The release's name.
    type: str
    required: true
  variant:
    description: The variant to switch.
    type: str
    required: true
  module_refresh:
    description: A command that rebuilds the module system's cache.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Make an earlier release live again
  tensorsmith.hpc._rollback:
    prefix: /opt/tensorflow
    release: "{{ name }}"
    variant: default
"""

RETURN = r"""
# Nothing is returned.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.layout import Prefix
from ..module_utils._entry import REQUIRED_TEXT, STRINGS, ArgumentSpec, execute
from ..module_utils._release.activation import roll_back

SPEC: ArgumentSpec = {
    "prefix": {"type": "path", "required": True},
    "release": REQUIRED_TEXT,
    "variant": REQUIRED_TEXT,
    "module_refresh": STRINGS,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return roll_back(
        Prefix(Path(params["prefix"])), params["release"], params["variant"], tuple(params["module_refresh"]), context
    )


if __name__ == "__main__":
    execute(SPEC, work)
