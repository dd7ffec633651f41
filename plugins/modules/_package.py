#!/usr/bin/python
"""Make an RPM and a deb of what is live on a class."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _package
short_description: Make an RPM and a deb of what is live on a class
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - The module packs the files, and its action plugin makes the packages on the controller.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.package).
options:
  prefix:
    description: The installation.
    type: path
    required: true
  node_class:
    description: The class.
    type: str
    required: true
  step:
    description: Set by the action plugin, to V(describe), V(pack) or V(clean).
    type: str
    default: describe
"""

EXAMPLES = r"""
- name: Make an RPM and a deb of what is live on a class
  tensorsmith.hpc._package:
    prefix: /opt/tensorflow
    node_class: default
"""

RETURN = r"""
payload:
  description: What the package holds.
  returned: success
  type: dict
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.layout import Prefix
from ..module_utils._entry import REQUIRED_TEXT, ArgumentSpec, execute
from ..module_utils._upkeep.payload import describe, pack

SPEC: ArgumentSpec = {
    "prefix": {"type": "path", "required": True},
    "node_class": REQUIRED_TEXT,
    "step": {"type": "str", "default": "describe"},
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    prefix = Prefix(Path(params["prefix"]))
    payload, archive = describe(prefix, params["node_class"]), prefix.cache / f"{params['node_class']}.tar"
    if params["step"] == "pack":
        pack(prefix, payload, archive)
    elif params["step"] == "clean":
        archive.unlink(missing_ok=True)
    return Outcome(False, {"payload": payload, "archive": str(archive)})


if __name__ == "__main__":
    execute(SPEC, work)
