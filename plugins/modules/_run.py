#!/usr/bin/python
"""Mark a prefix while a playbook works on it."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _run
short_description: Mark a prefix while a playbook works on it
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - With C(ending), it takes the mark away, and fails if another run has switched what this one made live.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.site).
extends_documentation_fragment: [tensorsmith.hpc.request, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Mark a prefix while a playbook works on it
  tensorsmith.hpc._run:
    request: "{{ item.request }}"
"""

RETURN = r"""
# Nothing is returned.
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.destination import prefix_of
from ..module_utils._base.records import load
from ..module_utils._entry import execute
from ..module_utils._upkeep.run_end import finish
from ..module_utils._upkeep.runs import RunRequest, begin


def work(request: Mapping[str, Any], context: Context) -> Outcome:
    return (finish if request.get("ending") else begin)(prefix_of(request), load(RunRequest, request), context)


if __name__ == "__main__":
    execute(work)
