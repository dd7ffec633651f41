"""The host pattern of a play."""

from __future__ import annotations

from collections.abc import Callable, Collection

from ..plugin_utils._actions.groups import group_name, latest_plan

DOCUMENTATION = r"""
name: _hosts
short_description: Give the host pattern of one of our plays
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - It names only groups that exist, as Ansible warns of any other.
  - Private to the collection, and may change.
positional: task
options:
  _input:
    description: The inventory's groups.
    type: dict
    required: true
  task:
    description: What the plan has picked hosts for. Without it, all hosts that are ours.
    type: str
"""

EXAMPLES = r"""
- name: Compile
  hosts: "{{ groups | tensorsmith.hpc._hosts('building') }}"
"""

RETURN = r"""
_value:
  description: The pattern.
  type: str
"""


def hosts(groups: Collection[str], task: str = "") -> str:
    if task:
        return name if (name := group_name(latest_plan(groups), task)) in groups else "!all"
    if "tensorflow" not in groups:
        return "all"
    return "tensorflow,tensorflow_builders" if "tensorflow_builders" in groups else "tensorflow"


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"_hosts": hosts}
