#!/usr/bin/python
"""Try a wheel's requirements before it is compiled."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _requirements
short_description: Try a wheel's requirements before it is compiled
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Builds each locked package that has no wheel, in a scratch folder.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.site).
extends_documentation_fragment: [tensorsmith.hpc.request, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Try a wheel's requirements before it is compiled
  tensorsmith.hpc._requirements:
    request: "{{ item.request }}"
"""

RETURN = r"""
# Nothing is returned.
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import execute
from ..module_utils._tools.installers import installers_for
from ..module_utils._tools.requirements import RequirementsRequest, try_requirements


def work(request: Mapping[str, Any], context: Context) -> Outcome:
    return try_requirements(load(RequirementsRequest, request), installers_for(request, context))


if __name__ == "__main__":
    execute(work)
