#!/usr/bin/python
"""Put a patched source tree in place."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _source
short_description: Put a patched source tree in place
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Unpacks or checks out the source, applies patches and known fixes, and renames the result into place.
  - Private to the collection, and may change. Use the role C(tensorsmith.hpc.tensorflow_source).
extends_documentation_fragment: [tensorsmith.hpc.request, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Put a patched source tree in place
  tensorsmith.hpc._source:
    request: "{{ item.request }}"
"""

RETURN = r"""
source:
  description: The tree's path.
  returned: success
  type: str
repositories:
  description: The overrides' paths on the node.
  returned: success
  type: dict
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.destination import expanded
from ..module_utils._base.records import load
from ..module_utils._entry import execute
from ..module_utils._source.prepare import SourceRequest, prepare


def work(request: Mapping[str, Any], context: Context) -> Outcome:
    return prepare(load(SourceRequest, {**request, "dest": expanded(request["dest"])}), context)


if __name__ == "__main__":
    execute(work)
