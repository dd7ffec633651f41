#!/usr/bin/python
"""Remove what Tensorsmith made."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _uninstall
short_description: Remove what Tensorsmith made
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Leaves what others have put in the prefix or the build folder, and follows no link.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.uninstall).
extends_documentation_fragment: [tensorsmith.hpc.request, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Remove what Tensorsmith made
  tensorsmith.hpc._uninstall:
    request: "{{ item.request }}"
"""

RETURN = r"""
messages:
  description: Lines for the operator.
  returned: success
  type: list
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.destination import prefix_of
from ..module_utils._base.records import load
from ..module_utils._entry import execute
from ..module_utils._upkeep.uninstall import UninstallRequest, uninstall


def work(request: Mapping[str, Any], context: Context) -> Outcome:
    return uninstall(prefix_of(request), load(UninstallRequest, request), context)


if __name__ == "__main__":
    execute(work)
