#!/usr/bin/python
"""Check that a verified release works on this node."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _check
short_description: Check that a verified release works on this node
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Computes with it, and writes nothing under the prefix.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.verify).
extends_documentation_fragment: tensorsmith.hpc.site
options:
  prefix:
    description: The installation.
    type: path
    required: true
  release:
    description: The release's name.
    type: str
    required: true
  system_packages:
    description: The distribution's packages to install first.
    type: list
    elements: str
    default: []
  uploads:
    description: Set by the action plugin, to the files that it has sent.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Check that a verified release works on this node
  tensorsmith.hpc._check:
    prefix: /opt/tensorflow
    release: "{{ name }}"
"""

RETURN = r"""
checks:
  description: Each check's C(name), C(passed) and C(detail).
  returned: success
  type: list
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.layout import Prefix
from ..module_utils._entry import REQUIRED_TEXT, STRINGS, UPLOADS, ArgumentSpec, execute, nothing
from ..module_utils._host import packages
from ..module_utils._host.machine import operating_system
from ..module_utils._release.verify import check_usable

SPEC: ArgumentSpec = {
    "prefix": {"type": "path", "required": True},
    "release": REQUIRED_TEXT,
    "system_packages": STRINGS,
    **UPLOADS,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    lacking = packages.absent(operating_system(), params["system_packages"])
    if context.check_mode:
        return Outcome(bool(lacking), {"checks": []})
    packages.install(operating_system(), lacking)
    return Outcome(bool(lacking), {"checks": check_usable(Prefix(Path(params["prefix"])), params["release"])})


if __name__ == "__main__":
    execute(SPEC, work, nothing)
