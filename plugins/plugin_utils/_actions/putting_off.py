"""A host that is too busy to verify or tune is passed over for the rest of the run, and named at its end.

It does not fail at once, as Ansible would then stop the later batches, or the whole run if it is a play's only host.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def reason(host: str, variables: Mapping[str, Any]) -> str:
    """Why a host was put off, or nothing. A node whose leader was has no release to check."""
    plan = variables["__tensorsmith"]
    own, leader = (
        variables["hostvars"][name].get("ansible_facts", {}).get(plan["put_off"], "")
        for name in (host, plan["leaders"].get(host, host))
    )
    return str(own or (leader and f"{plan['leaders'][host]}, which verifies for its class, was put off."))


def put_off(why: str, variables: Mapping[str, Any]) -> dict[str, Any]:
    """A task's result. The fact has a new name in each plan, as a site may keep facts between runs."""
    return {"changed": False, "ansible_facts": {variables["__tensorsmith"]["put_off"]: why}}
