"""Verifies a release, and keeps the record for the report."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils._base.files import write_json
from ..plugin_utils._actions.supplying import SupplyingAction


class ActionModule(SupplyingAction):
    def call(self, request: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        result = super().call(request, variables)
        if request.get("records") and result.get("checks") and not self._task.check_mode:
            record = {"format": 1, "checks": result["checks"]}
            write_json(Path(request["records"], f"{request['release']}.json"), record)
        return result
