#!/usr/bin/python
"""Put in place what Bazel would download."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _repositories
short_description: Put in place what Bazel would download
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - The controller has fetched it, or has it in a bundle.
  - Private to the collection, and may change. Use the playbook C(tensorsmith.hpc.site).
extends_documentation_fragment: tensorsmith.hpc.site
options:
  build:
    description: The build key.
    type: str
    required: true
  work_dir:
    description: The build's folder.
    type: str
    required: true
  cache_dir:
    description: Bazel's caches.
    type: str
    required: true
  uploads:
    description: Set by the action plugin, to the files that it has sent.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Put in place what Bazel would download
  tensorsmith.hpc._repositories:
    build: "{{ key }}"
    work_dir: /scratch/work
    cache_dir: /scratch/cache
"""

RETURN = r"""
repositories:
  description: Names mapped to the folders that override them.
  returned: success
  type: dict
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._build.repositories import place_repositories
from ..module_utils._entry import REQUIRED_TEXT, UPLOADS, ArgumentSpec, execute

SPEC: ArgumentSpec = {"build": REQUIRED_TEXT, "work_dir": REQUIRED_TEXT, "cache_dir": REQUIRED_TEXT, **UPLOADS}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return place_repositories(params["build"], Path(params["work_dir"]), Path(params["cache_dir"]), context)


if __name__ == "__main__":
    execute(SPEC, work)
