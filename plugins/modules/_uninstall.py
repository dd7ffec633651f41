#!/usr/bin/python
"""Remove what Tensorsmith made."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _uninstall
short_description: Remove what Tensorsmith made
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Leaves what others have put in the prefix or the build folder, and follows no link.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.uninstall).
options:
  prefix:
    description: The installation.
    type: path
    required: true
  whole:
    description: False on a node whose prefix another node removes.
    type: bool
    default: true
  only_for:
    description: If given, the only nodes that the prefix may serve.
    type: list
    elements: str
    default: []
  build_dir:
    description: The build folder.
    type: str
    default: ""
  modulefiles:
    description: The folder of the site's MODULEPATH.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Remove what Tensorsmith made
  tensorsmith.hpc._uninstall:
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
from ..module_utils._entry import STRINGS, TEXT, ArgumentSpec, execute
from ..module_utils._upkeep.uninstall import UninstallRequest, uninstall

SPEC: ArgumentSpec = {
    "prefix": {"type": "path", "required": True},
    "whole": {"type": "bool", "default": True},
    "only_for": STRINGS,
    "build_dir": TEXT,
    "modulefiles": TEXT,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return uninstall(Prefix(Path(params["prefix"])), load(UninstallRequest, params), context)


if __name__ == "__main__":
    execute(SPEC, work)
