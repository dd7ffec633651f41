"""An error is shown in full for the first host that has it. Other hosts refer to that one."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail

from ...module_utils._base.records import fingerprint


class TaskFailed(AnsibleActionFail):
    """Ansible prints an error's headline, and then the task's result. Only the result has the text."""

    def __init__(self, result: dict[str, Any]) -> None:
        self._text = str(result.get("msg", ""))
        super().__init__("the cause and the remedy follow.", result=result)

    @property
    def message(self) -> str:
        return self._text


def once(result: dict[str, Any], host: str, scratch: Path) -> dict[str, Any]:
    """Each host's task is a process of its own, so they agree through a link in the run's `scratch` folder."""
    text = re.sub(rf"(?<![\w-]){re.escape(host)}(?![\w-])", "", str(result["msg"]))
    link = scratch / f"tensorsmith-error-{fingerprint([text])}"
    try:
        link.symlink_to(host)
    except FileExistsError:
        if (first := str(link.readlink())) != host:
            return {**result, "msg": f"The same error as on {first}."}
    return result
