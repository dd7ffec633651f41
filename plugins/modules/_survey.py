#!/usr/bin/python
"""Survey a node."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _survey
short_description: Survey a node
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Reads the CPU, memory, disks, system, Pythons, compilers and what is under the prefix. It changes nothing.
  - The action plugin fills in the options from the host's settings.
  - Private to the collection, and may change. Use the role C(tensorsmith.hpc.survey).
extends_documentation_fragment: tensorsmith.hpc.site
options:
  prefix:
    description: The prefix to look at. If empty, the default.
    type: str
    default: ""
  build_dir:
    description: The build folder to look at. If empty, the default.
    type: str
    default: ""
  programs:
    description: Paths of Pythons, compilers and Bazels to look at.
    type: list
    elements: str
    default: []
  toolkits:
    description: Folders of GPU toolkits to look at.
    type: list
    elements: str
    default: []
  module_sets:
    description: Lists of site modules to try loading.
    type: list
    elements: list
    default: []
  packages:
    description: The distribution's packages to look for.
    type: list
    elements: str
    default: []
  containers:
    description: Whether to look for container engines.
    type: bool
    default: false
  images:
    description: Images to look into.
    type: list
    elements: str
    default: []
  store:
    description: The wheel store. If empty, the one under the prefix.
    type: str
    default: ""
  modulefiles:
    description: A folder of the site's modulefiles to look at.
    type: str
    default: ""
  holdings:
    description: Whether to list all that is live or kept under the prefix, for every class.
    type: bool
    default: false
  hostname:
    description: The node whose class that list names, if not this one.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Survey the node
  tensorsmith.hpc._survey:
"""

RETURN = r"""
survey:
  description: The facts.
  returned: when the node was reached
  type: dict
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import SITE, STRINGS, SWITCH, TEXT, ArgumentSpec, execute, nothing
from ..module_utils._survey.survey import SurveyRequest, survey

SPEC: ArgumentSpec = {
    "prefix": TEXT,
    "build_dir": TEXT,
    "store": TEXT,
    "programs": STRINGS,
    "toolkits": STRINGS,
    "module_sets": {"type": "list", "elements": "list", "default": []},
    "packages": STRINGS,
    "containers": SWITCH,
    "images": STRINGS,
    "modulefiles": TEXT,
    "holdings": SWITCH,
    "hostname": TEXT,
    **SITE,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return Outcome(False, {"survey": survey(load(SurveyRequest, params))})


if __name__ == "__main__":
    execute(SPEC, work, nothing)
