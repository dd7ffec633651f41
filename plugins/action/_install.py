"""Sends a node the wheel, or another node's build, if it needs one."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils._base.download import is_url
from ..module_utils._base.errors import Failure
from ..module_utils._base.files import sha256
from ..module_utils._base.folders import pack
from ..plugin_utils._actions.supplying import SupplyingAction


class ActionModule(SupplyingAction):
    def prepare(self, arguments: dict[str, Any]) -> dict[str, Any]:
        arguments.pop("build_copy", None)
        if wheel := _local_wheel(arguments):
            arguments["wheel_sha256"] = arguments.get("wheel_sha256") or sha256(wheel)
        return arguments

    def supply(self, name: str, arguments: dict[str, Any], scratch: Path) -> Path | None:
        if name != "build":
            return _local_wheel(arguments) if name == "wheel" else None
        copy = arguments.get("build_copy")
        if not copy or not Path(copy).is_dir():
            raise Failure(
                f"The build {arguments['build_key']} is neither in this node's store nor on the controller.",
                "Run site.yml or tensorsmith.hpc.build, and see that its builder finishes.",
            )
        return pack({".": Path(copy)}, scratch / "build.tar.gz")


def _local_wheel(arguments: dict[str, Any]) -> Path | None:
    wheel = arguments.get("wheel")
    if not wheel or is_url(wheel):
        return None
    if not (path := Path(wheel).expanduser()).is_file():
        raise Failure(f"{path} does not exist on the controller.", "Name a file on the controller, or a URL.")
    return path
