#!/usr/bin/python
"""Resolve a release's packages on a node."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _resolve
short_description: Resolve a release's packages on a node
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Makes a lock where only the node can reach the package index or a package's file. It changes nothing on the node.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.plan).
extends_documentation_fragment: [tensorsmith.hpc.request, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Resolve the packages
  tensorsmith.hpc._resolve:
    request: "{{ item.request }}"
"""

RETURN = r"""
outcomes:
  description: For each job, its locks or its failure.
  returned: success
  type: dict
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import execute
from ..module_utils._tools.installers import installers_for
from ..module_utils._tools.resolver import ResolveRequest, resolve_on_node


def work(request: Mapping[str, Any], context: Context) -> Outcome:
    return resolve_on_node(load(ResolveRequest, request), installers_for(request, context))


if __name__ == "__main__":
    execute(work)
