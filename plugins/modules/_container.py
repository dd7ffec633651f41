#!/usr/bin/python
"""Provide an image to build in."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _container
short_description: Provide an image to build in
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Checks the user's image, or makes one from a base image and packages.
  - Private to the collection, and may change. Use the role C(tensorsmith.hpc.container).
extends_documentation_fragment: [tensorsmith.hpc.providers, tensorsmith.hpc.site]
options:
  engine:
    description: The container engine.
    type: str
    choices: [auto, podman, docker]
    default: auto
  image:
    description: The image, or the base of the one that is made. If empty, that of the node's distribution.
    type: str
    default: ""
  packages:
    description: The distribution's packages to add.
    type: list
    elements: str
    default: []
  glibc:
    description: The newest C library that the image may have.
    type: str
    default: ""
  mounts:
    description: More folders that the build may use.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Make an image with a compiler
  tensorsmith.hpc._container:
    prefix: /opt/tensorflow
    packages: [g++]
"""

RETURN = r"""
container:
  description: What the modules tensorflow_configure and tensorflow_build take under that name.
  returned: success
  type: dict
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import PROVIDERS, STRINGS, TEXT, ArgumentSpec, execute, installers
from ..module_utils._tools.image import ImageRequest, provide

SPEC: ArgumentSpec = {
    **PROVIDERS,
    "engine": {"type": "str", "choices": ["auto", "podman", "docker"], "default": "auto"},
    "image": TEXT,
    "packages": STRINGS,
    "glibc": TEXT,
    "mounts": STRINGS,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return provide(load(ImageRequest, params), installers(params, context))


if __name__ == "__main__":
    execute(SPEC, work)
