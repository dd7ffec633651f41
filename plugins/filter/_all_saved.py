"""Whether a play needs to reach any of its hosts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..plugin_utils._plan.values import as_meant

DOCUMENTATION = r"""
name: _all_saved
short_description: Say whether every host is planned from a saved survey
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Private to the collection, and may change.
positional: hostvars
options:
  _input:
    description: The names of the hosts.
    type: list
    elements: str
    required: true
  hostvars:
    description: Ansible's variable of that name.
    type: dict
    required: true
"""

EXAMPLES = r"""
saved: "{{ ansible_play_hosts | tensorsmith.hpc._all_saved(hostvars) }}"
"""

RETURN = r"""
_value:
  description: Whether each has C(tensorflow_surveys).
  type: bool
"""


def all_saved(hosts: Iterable[str], hostvars: Mapping[str, Any]) -> bool:
    return all(as_meant(hostvars[name].get("tensorflow_surveys")) for name in hosts)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., bool]]:
        return {"_all_saved": all_saved}
