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
extends_documentation_fragment: [tensorsmith.hpc.request, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Provide an image to build in
  tensorsmith.hpc._container:
    request: "{{ item.request }}"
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
from ..module_utils._entry import execute
from ..module_utils._tools.image import ImageRequest, provide
from ..module_utils._tools.installers import installers_for


def work(request: Mapping[str, Any], context: Context) -> Outcome:
    return provide(load(ImageRequest, request), installers_for(request, context))


if __name__ == "__main__":
    execute(work)
