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
options:
  store:
    description: The wheel store.
    type: path
    required: true
  build:
    description: The build key.
    type: str
    required: true
  seconds:
    description: How long to wait for a change.
    type: int
    default: 0
  cancel:
    description: Whether to stop it.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Follow or cancel a build
  tensorsmith.hpc._follow:
    store: /opt/tensorflow/wheels
    build: "{{ built.key }}"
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
from ..module_utils._build.detached import cancel, follow
from ..module_utils._build.state import State
from ..module_utils._entry import REQUIRED_TEXT, SWITCH, ArgumentSpec, execute

SPEC: ArgumentSpec = {
    "store": {"type": "path", "required": True},
    "build": REQUIRED_TEXT,
    "seconds": {"type": "int", "default": 0},
    "cancel": SWITCH,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    state = State(Path(params["store"]), params["build"])
    changed = params["cancel"] and cancel(state, context)
    return Outcome(changed, {"status": follow(state, params["seconds"])})


if __name__ == "__main__":
    execute(SPEC, work)
