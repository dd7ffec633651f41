#!/usr/bin/python
"""Prove that a release works on this node."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _verify
short_description: Prove that a release works on this node
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Checks dependencies, shared libraries, instruction sets, the import, and results against NumPy.
  - Private to the collection, and may change. Use the role C(tensorsmith.hpc.tensorflow_runtime).
extends_documentation_fragment: [tensorsmith.hpc.providers, tensorsmith.hpc.site]
options:
  release:
    description: The release's name.
    type: str
    required: true
  instruction_sets:
    description: Those that it was compiled for, as /proc/cpuinfo names them.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Verify the release
  tensorsmith.hpc._verify:
    prefix: /opt/tensorflow
    release: "{{ installed.release }}"
"""

RETURN = r"""
checks:
  description: Each check's C(name), C(passed) and C(detail).
  returned: success
  type: list
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._entry import PROVIDERS, REQUIRED_TEXT, STRINGS, ArgumentSpec, execute, installers
from ..module_utils._release.verify import check_libraries, verify

SPEC: ArgumentSpec = {**PROVIDERS, "release": REQUIRED_TEXT, "instruction_sets": STRINGS}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return verify(params["release"], params["instruction_sets"], installers(params, context))


def before_job(params: Mapping[str, Any], context: Context) -> None:
    if not context.check_mode:
        check_libraries(installers(params, context))


if __name__ == "__main__":
    execute(SPEC, work, before_job)
