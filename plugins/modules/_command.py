#!/usr/bin/python
"""Replace the tensorsmith command."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _command
short_description: Replace the tensorsmith command
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - No release is touched.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.site).
extends_documentation_fragment: [tensorsmith.hpc.request, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Replace the tensorsmith command
  tensorsmith.hpc._command:
    request: "{{ item.request }}"
"""

RETURN = r"""
# Nothing is returned.
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.destination import prefix_of
from ..module_utils._entry import execute
from ..module_utils._release.command import install_command


def work(request: Mapping[str, Any], context: Context) -> Outcome:
    return Outcome(install_command(prefix_of(request), request["command_sha256"], context))


if __name__ == "__main__":
    execute(work)
