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
extends_documentation_fragment: tensorsmith.hpc.site
options:
  dest:
    description: The folder for the tree.
    type: path
    required: true
  location:
    description: A URL, or an archive or folder on the controller.
    type: str
    required: true
  sha256:
    description: The archive's digest.
    type: str
    default: ""
  ref:
    description: A git branch, tag or commit.
    type: str
    default: ""
  version:
    description: The version that the tree must have.
    type: str
    default: ""
  fixes:
    description: Names of known fixes.
    type: list
    elements: str
    default: []
  patches:
    description: Patch files on the controller.
    type: list
    elements: raw
    default: []
  repositories:
    description: Bazel repositories to bring along, as names mapped to folders on the controller.
    type: dict
    default: {}
  folder:
    description: Set by the action plugin, if the source is a folder.
    type: bool
    default: false
  path:
    description: Folders with build tools.
    type: list
    elements: str
    default: []
  uploads:
    description: Set by the action plugin, to the files that it has sent.
    type: dict
    default: {}
  cache:
    description: A folder that keeps each distinct tree, so that builds of the same source fetch and patch it once.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Put the source in place
  tensorsmith.hpc._source:
    dest: /scratch/tensorflow
    location: downloads/v2.20.0.tar.gz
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
from ..module_utils._base.records import load
from ..module_utils._entry import REQUIRED_TEXT, STRINGS, SWITCH, TEXT, UPLOADS, ArgumentSpec, execute
from ..module_utils._source.prepare import SourceRequest, prepare

SPEC: ArgumentSpec = {
    **UPLOADS,
    "dest": {"type": "path", "required": True},
    "location": REQUIRED_TEXT,
    "sha256": TEXT,
    "ref": TEXT,
    "version": TEXT,
    "fixes": STRINGS,
    "patches": {"type": "list", "elements": "raw", "default": []},
    "repositories": {"type": "dict", "default": {}},
    "folder": SWITCH,
    "path": STRINGS,
    "cache": TEXT,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return prepare(load(SourceRequest, params), context)


if __name__ == "__main__":
    execute(SPEC, work)
