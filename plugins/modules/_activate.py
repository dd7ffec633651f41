#!/usr/bin/python
"""Make a verified release live."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _activate
short_description: Make a verified release live
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Switches one link. Jobs that are running keep the release that they started with.
  - Private to the collection, and may change. Use the role C(tensorsmith.hpc.tensorflow_runtime).
extends_documentation_fragment: tensorsmith.hpc.site
options:
  prefix:
    description: Where everything goes.
    type: path
    required: true
  release:
    description: The release's name.
    type: str
    required: true
  variant:
    description: The name that users choose it by.
    type: str
    default: default
  default:
    description: Whether it is what users get when they name no variant.
    type: bool
    default: false
  class_flags:
    description: The CPU flags that a node needs to run it.
    type: list
    elements: str
    default: []
  command_sha256:
    description: Set by the action plugin, to the digest of the tensorsmith command.
    type: str
    default: ""
  uploads:
    description: Set by the action plugin, to the files that it has sent.
    type: dict
    default: {}
  hostnames:
    description: The nodes on which the release has run. If empty, this one.
    type: list
    elements: str
    default: []
  change:
    description: When it first went live anywhere. If empty, now.
    type: str
    default: ""
  modulefiles:
    description: A folder of the site's MODULEPATH.
    type: str
    default: ""
  module_refresh:
    description: A command that rebuilds the module system's cache.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Switch to the release
  tensorsmith.hpc._activate:
    prefix: /opt/tensorflow
    release: "{{ installed.release }}"
"""

RETURN = r"""
activate:
  description: The path of the script that users source.
  returned: success
  type: str
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.layout import Prefix
from ..module_utils._base.records import load
from ..module_utils._entry import REQUIRED_TEXT, STRINGS, SWITCH, TEXT, UPLOADS, ArgumentSpec, execute
from ..module_utils._release.activation import ActivateRequest, activate
from ..module_utils._release.command import install_command

SPEC: ArgumentSpec = {
    "prefix": {"type": "path", "required": True},
    "release": REQUIRED_TEXT,
    "variant": {"type": "str", "default": "default"},
    "default": SWITCH,
    "class_flags": STRINGS,
    "hostnames": STRINGS,
    "change": TEXT,
    "modulefiles": TEXT,
    "module_refresh": STRINGS,
    "command_sha256": TEXT,
    **UPLOADS,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    prefix = Prefix(Path(params["prefix"]))
    updated = install_command(prefix, params["command_sha256"], context)
    outcome = activate(prefix, load(ActivateRequest, params), context)
    return replace(outcome, changed=outcome.changed or updated)


if __name__ == "__main__":
    execute(SPEC, work)
