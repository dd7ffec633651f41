#!/usr/bin/python
"""Follow or cancel a build."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _follow
short_description: Follow or cancel a build
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Waits a little for a detached build, and returns its status.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.status).
extends_documentation_fragment: [tensorsmith.hpc.request, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Follow or cancel a build
  tensorsmith.hpc._follow:
    request: "{{ item.request }}"
"""

RETURN = r"""
status:
  description: Its state and progress.
  returned: success
  type: dict
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.destination import expanded
from ..module_utils._base.records import load
from ..module_utils._build.following import FollowRequest, cancel, follow
from ..module_utils._build.state import State
from ..module_utils._entry import execute


def work(request: Mapping[str, Any], context: Context) -> Outcome:
    wanted = load(FollowRequest, request)
    state = State(Path(expanded(wanted.store)), wanted.build)
    changed = wanted.cancel and cancel(state, context)
    return Outcome(changed, {"status": follow(state, wanted.seconds)})


if __name__ == "__main__":
    execute(work)
