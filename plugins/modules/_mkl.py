#!/usr/bin/python
"""Provide oneMKL and Intel OpenMP."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _mkl
short_description: Provide oneMKL and Intel OpenMP
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Checks the site's copy, or installs Intel's packages under the prefix.
  - Private to the collection, and may change. Use the role C(tensorsmith.hpc.mkl).
extends_documentation_fragment: [tensorsmith.hpc.request, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Provide oneMKL and Intel OpenMP
  tensorsmith.hpc._mkl:
    request: "{{ item.request }}"
"""

RETURN = r"""
path:
  description: Its MKLROOT.
  returned: success
  type: str
version:
  description: Its version.
  returned: success
  type: str
library_dir:
  description: The folder of its libraries.
  returned: when it is installed
  type: str
openmp:
  description: The path of Intel's OpenMP library. Empty if the site's copy has none beside it.
  returned: when it is installed
  type: str
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import execute
from ..module_utils._tools.installers import installers_for
from ..module_utils._tools.mkl import VERSION, MklRequest, provide


def work(request: Mapping[str, Any], context: Context) -> Outcome:
    wanted = load(MklRequest, request)
    return provide(replace(wanted, version=wanted.version or VERSION), installers_for(request, context))


if __name__ == "__main__":
    execute(work)
