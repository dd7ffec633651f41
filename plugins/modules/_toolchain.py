#!/usr/bin/python
"""Provide a compiler and the build tools."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _toolchain
short_description: Provide a compiler and the build tools
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Takes the node's own, else the distribution's, else conda-forge's.
  - Private to the collection, and may change. Use the role C(tensorsmith.hpc.toolchain).
extends_documentation_fragment: [tensorsmith.hpc.providers, tensorsmith.hpc.site]
options:
  compiler:
    description: V(gcc), V(clang), a path, or V(none).
    type: str
    default: gcc
  version:
    description: Its major version. If empty, any.
    type: str
    default: ""
  origin:
    description: Where it may come from.
    type: str
    choices: [auto, conda-forge]
    default: auto
  glibc:
    description: The newest C library that a compiler from conda-forge may compile against.
    type: str
    default: ""
  libcxx:
    description: Whether libc++ is needed.
    type: bool
    default: false
  modules:
    description: Site modules to load.
    type: list
    elements: str
    default: []
  packages:
    description: More of the distribution's packages.
    type: list
    elements: str
    default: []
  portable:
    description: Whether all must come from conda-forge, so that it also works in a container.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Provide Clang 18
  tensorsmith.hpc._toolchain:
    prefix: /opt/tensorflow
    compiler: clang
    version: "18"
"""

RETURN = r"""
compiler:
  description: Its C(family), C(version) and C(path).
  returned: success
  type: dict
path:
  description: Folders with tools that had to come from conda-forge.
  returned: success
  type: list
  elements: str
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import PROVIDERS, STRINGS, SWITCH, TEXT, ArgumentSpec, execute, installers
from ..module_utils._tools.toolchain import ToolchainRequest, provide

SPEC: ArgumentSpec = {
    **PROVIDERS,
    "compiler": {"type": "str", "default": "gcc"},
    "version": TEXT,
    "origin": {"type": "str", "choices": ["auto", "conda-forge"], "default": "auto"},
    "glibc": TEXT,
    "libcxx": SWITCH,
    "modules": STRINGS,
    "portable": SWITCH,
    "packages": STRINGS,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return provide(load(ToolchainRequest, params), installers(params, context))


if __name__ == "__main__":
    execute(SPEC, work)
