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
extends_documentation_fragment: [tensorsmith.hpc.providers, tensorsmith.hpc.site]
options:
  version:
    description: The version to install. If empty, the one that is tested.
    type: str
    default: ""
  path:
    description: The site's MKLROOT.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Provide oneMKL
  tensorsmith.hpc._mkl:
    prefix: /opt/tensorflow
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
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._entry import PROVIDERS, TEXT, ArgumentSpec, execute, installers
from ..module_utils._tools.mkl import VERSION, MklRequest, provide

SPEC: ArgumentSpec = {**PROVIDERS, "version": TEXT, "path": TEXT}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return provide(MklRequest(params["version"] or VERSION, params["path"]), installers(params, context))


if __name__ == "__main__":
    execute(SPEC, work)
