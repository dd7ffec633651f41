#!/usr/bin/python
"""Provide a Bazel."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _bazel
short_description: Provide a Bazel
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Takes a suitable one on the node, else the official binary, else conda-forge's; or bootstraps it.
  - Private to the collection, and may change. Use the role C(tensorsmith.hpc.bazel).
extends_documentation_fragment: [tensorsmith.hpc.providers, tensorsmith.hpc.site]
options:
  version:
    description: A version or a path. If empty, the tree decides.
    type: str
    default: ""
  source:
    description: A source tree on the node.
    type: str
    default: ""
  origin:
    description: Where it may come from.
    type: str
    choices: [auto, binary, conda-forge, source]
    default: auto
  mirror:
    description: Where Bazel's releases are. If empty, on GitHub.
    type: str
    default: ""
  sha256:
    description: The download's digest. If empty, the one published beside it.
    type: str
    default: ""
  compiler:
    description: The compiler to bootstrap with.
    type: str
    default: ""
  path:
    description: Folders with build tools.
    type: list
    elements: str
    default: []
  modules:
    description: Site modules to load.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Provide Bazel
  tensorsmith.hpc._bazel:
    prefix: /opt/tensorflow
    source: /scratch/tensorflow-2.20.0
"""

RETURN = r"""
bazel:
  description: Its path.
  returned: success
  type: str
version:
  description: Its version.
  returned: success
  type: str
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import PROVIDERS, STRINGS, TEXT, ArgumentSpec, execute, installers
from ..module_utils._tools.bazel import BazelRequest, provide

SPEC: ArgumentSpec = {
    **PROVIDERS,
    "version": TEXT,
    "source": TEXT,
    "origin": {"type": "str", "choices": ["auto", "binary", "conda-forge", "source"], "default": "auto"},
    "mirror": TEXT,
    "sha256": TEXT,
    "compiler": TEXT,
    "path": STRINGS,
    "modules": STRINGS,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return provide(load(BazelRequest, params), installers(params, context))


if __name__ == "__main__":
    execute(SPEC, work)
