#!/usr/bin/python
"""Show the size of each version, and who holds it."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _holdings
short_description: Show the size of each version, and who holds it
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - It only reads.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.status).
extends_documentation_fragment: [tensorsmith.hpc.request, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Show the size of each version, and who holds it
  tensorsmith.hpc._holdings:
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
from ..module_utils._upkeep.holdings import HoldingsRequest, show_holdings


def work(request: Mapping[str, Any], context: Context) -> Outcome:
    return show_holdings(prefix_of(request), load(HoldingsRequest, request), context)


if __name__ == "__main__":
    execute(work)
