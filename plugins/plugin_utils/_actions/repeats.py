"""An error is shown in full for the first host that has it. Other hosts refer to that one."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ...module_utils._base.records import fingerprint


def once(result: dict[str, Any], host: str, scratch: Path) -> dict[str, Any]:
    """Each host's task is a process of its own, so they agree through a link in the run's `scratch` folder."""
    if not result.get("failed") or not result.get("msg"):
        return result
    text = re.sub(rf"(?<![\w-]){re.escape(host)}(?![\w-])", "", str(result["msg"]))
    link = scratch / f"tensorsmith-error-{fingerprint([text, result.get('module_stderr')])}"
    try:
        link.symlink_to(host)
    except FileExistsError:
        if (first := str(link.readlink())) != host:
            return {**result, "msg": f"The same error as on {first}."}
    return result
