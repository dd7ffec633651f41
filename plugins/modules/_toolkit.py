#!/usr/bin/python
"""Provide CUDA, cuDNN, TensorRT or ComputeCpp."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _toolkit
short_description: Provide CUDA, cuDNN, TensorRT or ComputeCpp
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Checks the site's copy, or installs one under the prefix from the admin's files, NVIDIA's archives or conda-forge.
  - Private to the collection, and may change. Use the role of the toolkit's name.
extends_documentation_fragment: [tensorsmith.hpc.providers, tensorsmith.hpc.site]
options:
  name:
    description: The toolkit.
    type: str
    required: true
    choices: [cuda, cudnn, tensorrt, computecpp]
  version:
    description: Its version.
    type: str
    default: ""
  path:
    description: The site's copy.
    type: str
    default: ""
  archives:
    description: Files on the controller.
    type: list
    elements: raw
    default: []
  cuda:
    description: The CUDA that it must be made for.
    type: str
    default: ""
  origin:
    description: Where a download may come from.
    type: str
    choices: [auto, nvidia, conda-forge]
    default: auto
  mirror:
    description: A mirror of NVIDIA's downloads.
    type: str
    default: ""
  accept_license:
    description: Whether NVIDIA's licences are accepted.
    type: bool
    default: false
  runtime_only:
    description: Whether CUDA's libraries will do, with no compiler.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Provide CUDA
  tensorsmith.hpc._toolkit:
    prefix: /opt/tensorflow
    name: cuda
    version: 12.2.2
    accept_license: true
"""

RETURN = r"""
path:
  description: The toolkit's folder.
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
from ..module_utils._entry import PROVIDERS, SWITCH, TEXT, ArgumentSpec, execute, installers
from ..module_utils._tools.toolkit import ToolkitRequest, provide

SPEC: ArgumentSpec = {
    **PROVIDERS,
    "name": {"type": "str", "required": True, "choices": ["cuda", "cudnn", "tensorrt", "computecpp"]},
    "version": TEXT,
    "path": TEXT,
    "archives": {"type": "list", "elements": "raw", "default": []},
    "cuda": TEXT,
    "origin": {"type": "str", "choices": ["auto", "nvidia", "conda-forge"], "default": "auto"},
    "mirror": TEXT,
    "accept_license": SWITCH,
    "runtime_only": SWITCH,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return provide(load(ToolkitRequest, params), installers(params, context))


if __name__ == "__main__":
    execute(SPEC, work)
