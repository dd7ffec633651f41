#!/usr/bin/python
"""Compare a release's files with their digests."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _drift
short_description: Compare a release's files with their digests
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Reads every file of the release.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.audit).
options:
  prefix:
    description: The installation.
    type: path
    required: true
  release:
    description: The release's name.
    type: str
    required: true
  condemn:
    description: Whether to mark a release that has changed, so that the next plan replaces it.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Compare a release's files with their digests
  tensorsmith.hpc._drift:
    prefix: /opt/tensorflow
    release: "{{ name }}"
"""

RETURN = r"""
drift:
  description: The files that are C(changed), C(missing) and C(added).
  returned: success
  type: dict
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.layout import Prefix
from ..module_utils._entry import REQUIRED_TEXT, SWITCH, ArgumentSpec, execute
from ..module_utils._release.contents import examine

SPEC: ArgumentSpec = {"prefix": {"type": "path", "required": True}, "release": REQUIRED_TEXT, "condemn": SWITCH}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return examine(Prefix(Path(params["prefix"])), params["release"], params["condemn"], context)


if __name__ == "__main__":
    execute(SPEC, work)
