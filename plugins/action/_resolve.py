"""Makes the locks that only this node can resolve. The plan that follows reads them from the result."""

from __future__ import annotations

from typing import Any

from ..module_utils._base.records import load, plain
from ..plugin_utils._actions.resolving import ResolvingAction


class ActionModule(ResolvingAction):
    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        from ..plugin_utils._locks.jobs import LockJob

        request = plain(arguments["request"])
        jobs = [load(LockJob, each) for each in request["jobs"]]
        return {"outcomes": {job.name: plain(self.make_locks(job, request["prefix"], variables)) for job in jobs}}
