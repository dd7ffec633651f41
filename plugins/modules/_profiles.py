#!/usr/bin/python
"""Give a release its profiles."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _profiles
short_description: Give a release its profiles
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Provides tcmalloc, finds out which settings can have an effect, and applies any stored tuning.
  - Private to the collection, and may change. Use the role C(tensorsmith.hpc.tensorflow_runtime).
extends_documentation_fragment: [tensorsmith.hpc.providers, tensorsmith.hpc.site]
options:
  release:
    description: The release's name.
    type: str
    required: true
  profile:
    description: The one that users get when they name none.
    type: str
    default: "training"
  allocator:
    description: V(tcmalloc), or V(system) to leave malloc alone.
    type: str
    default: "tcmalloc"
  results:
    description: Tuning results from other nodes of the class, by profile.
    type: dict
    default: {}
  shared:
    description: Whether other nodes use the prefix.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Give a release its profiles
  tensorsmith.hpc._profiles:
    prefix: /opt/tensorflow
    release: "{{ installed.release }}"
"""

RETURN = r"""
# Nothing is returned.
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import MAPPING, PROVIDERS, REQUIRED_TEXT, SWITCH, ArgumentSpec, execute, installers
from ..module_utils._release.profile_setup import ProfilesRequest, before_job, set_up

SPEC: ArgumentSpec = {
    **PROVIDERS,
    "release": REQUIRED_TEXT,
    "profile": {"type": "str", "default": "training"},
    "allocator": {"type": "str", "default": "tcmalloc"},
    "results": MAPPING,
    "shared": SWITCH,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return set_up(load(ProfilesRequest, params), installers(params, context))


if __name__ == "__main__":
    execute(SPEC, work, lambda params, context: before_job(load(ProfilesRequest, params), installers(params, context)))
