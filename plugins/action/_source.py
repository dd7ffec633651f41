"""Digests a source's local inputs on the controller, and sends them if the builder lacks the tree."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..plugin_utils._actions.supplying import SupplyingAction
from ..plugin_utils._supply.sources import digested, packed


class ActionModule(SupplyingAction):
    def prepare(self, request: dict[str, Any]) -> dict[str, Any]:
        return digested(request)

    def supply(self, name: str, request: dict[str, Any], scratch: Path) -> Path | None:
        return packed(name, request, scratch)
