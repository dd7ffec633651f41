#!/usr/bin/python
"""Try a wheel's requirements before it is compiled."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _requirements
short_description: Try a wheel's requirements before it is compiled
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Resolves what the source tree declares with the site's packages, and installs the former in a scratch folder.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.site).
extends_documentation_fragment: [tensorsmith.hpc.providers, tensorsmith.hpc.site]
options:
  source:
    description: A source tree on the node.
    type: str
    required: true
  python:
    description: The path of a Python of the wheel's version.
    type: str
    required: true
  package:
    description: What is to be built.
    type: str
    choices: [tensorflow, tflite_runtime]
    default: tensorflow
  releases:
    description: For each kind of release, its C(pip_packages), C(constraints), C(extras) and C(kind).
    type: list
    elements: dict
    required: true
  modules:
    description: Site modules to load.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Try the requirements
  tensorsmith.hpc._requirements:
    prefix: /opt/tensorflow
    source: /scratch/tensorflow-2.20.0
    python: /usr/bin/python3.11
    releases:
      - pip_packages: [pandas]
"""

RETURN = ""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import PACKAGE, PROVIDERS, REQUIRED_TEXT, STRINGS, ArgumentSpec, execute, installers
from ..module_utils._tools.requirements import RequirementsRequest, try_requirements

SPEC: ArgumentSpec = {
    **PROVIDERS,
    "source": REQUIRED_TEXT,
    "python": REQUIRED_TEXT,
    "package": PACKAGE,
    "releases": {"type": "list", "elements": "dict", "required": True},
    "modules": STRINGS,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return try_requirements(load(RequirementsRequest, params), installers(params, context))


if __name__ == "__main__":
    execute(SPEC, work)
