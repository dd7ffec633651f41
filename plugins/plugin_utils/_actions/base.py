"""What all our action plugins share."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ...module_utils._base.errors import Failure
from ...module_utils._base.process import redact

REQUIREMENTS = Path(__file__).parents[3] / "requirements.txt"
_LIBRARIES = ("archspec", "jsonschema", "packaging", "pip", "rattler", "uv")


class Action(ActionBase):
    """Reports a Failure, or a library that the controller lacks, as a plain message."""

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        try:
            return self.act(dict(self._task.args), task_vars or {})
        except Failure as failure:
            return {"failed": True, "msg": redact(str(failure)), "exception": None}
        except ModuleNotFoundError as error:
            if (error.name or "").split(".")[0] not in _LIBRARIES:
                raise
            remedy = f"Run: python3 -m pip install -r {os.path.realpath(REQUIREMENTS)}"
            return {
                "failed": True,
                "msg": f"The controller lacks the library {error.name}.\n{remedy}",
                "exception": None,
            }

    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError
