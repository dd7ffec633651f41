#!/usr/bin/python
"""Remove the releases that nobody needs."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _prune
short_description: Remove the releases that nobody needs
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Keeps what has been live and is not retired, and what is pinned or in use.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.prune).
extends_documentation_fragment: [tensorsmith.hpc.request, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Remove the releases that nobody needs
  tensorsmith.hpc._prune:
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
from ..module_utils._upkeep.prune import PruneRequest, prune


def work(request: Mapping[str, Any], context: Context) -> Outcome:
    return prune(prefix_of(request), load(PruneRequest, request), context)


if __name__ == "__main__":
    execute(work)
