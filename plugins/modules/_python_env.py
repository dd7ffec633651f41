#!/usr/bin/python
"""Provide a Python."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _python_env
short_description: Provide a Python
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Takes the node's own, else conda-forge's. Given a source tree, makes an environment with what its build needs.
  - Private to the collection, and may change. Use the role C(tensorsmith.hpc.python_env).
extends_documentation_fragment: [tensorsmith.hpc.providers, tensorsmith.hpc.site]
options:
  python:
    description: A version or a path.
    type: str
    required: true
  source:
    description: A source tree on the node.
    type: str
    default: ""
  package:
    description: What is to be built.
    type: str
    choices: [tensorflow, tflite_runtime]
    default: tensorflow
  constraints:
    description: Limits on the packages' versions.
    type: list
    elements: str
    default: []
  modules:
    description: Site modules to load.
    type: list
    elements: str
    default: []
  portable:
    description: Whether it must come from conda-forge, so that it also works in a container.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Provide Python 3.11
  tensorsmith.hpc._python_env:
    prefix: /opt/tensorflow
    python: "3.11"
"""

RETURN = r"""
python:
  description: The interpreter's path.
  returned: success
  type: str
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import (
    PACKAGE,
    PROVIDERS,
    REQUIRED_TEXT,
    STRINGS,
    SWITCH,
    TEXT,
    ArgumentSpec,
    execute,
    installers,
)
from ..module_utils._tools.python_env import PythonRequest, provide

SPEC: ArgumentSpec = {
    **PROVIDERS,
    "python": REQUIRED_TEXT,
    "source": TEXT,
    "package": PACKAGE,
    "constraints": STRINGS,
    "modules": STRINGS,
    "portable": SWITCH,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return provide(load(PythonRequest, params), installers(params, context))


if __name__ == "__main__":
    execute(SPEC, work)
