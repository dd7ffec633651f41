"""Digests the admin's files of a toolkit on the controller, and sends them if the node lacks it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils._base.errors import Failure
from ..module_utils._base.files import sha256
from ..plugin_utils._actions.supplying import SupplyingAction


class ActionModule(SupplyingAction):
    def prepare(self, request: dict[str, Any]) -> dict[str, Any]:
        paths = [Path(path).expanduser() for path in request.get("archives") or ()]
        for path in paths:
            if not path.is_file():
                raise Failure(f"{path} does not exist on the controller.", "Name a file on the controller.")
        self._files = {sha256(path): path for path in paths}
        return {
            **request,
            "archives": [{"name": path.name, "sha256": digest} for digest, path in self._files.items()],
        }

    def supply(self, name: str, request: dict[str, Any], scratch: Path) -> Path | None:
        return self._files.get(name.removeprefix("archive-"))
