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
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        return {"release": "", **super().run(tmp, task_vars)}  # the next tasks read it, also on a host that is put off

    def prepare(self, request: dict[str, Any]) -> dict[str, Any]:
        spec = request.get("spec") or {**request, "gpu": request["gpu"] or None}  # the role's arguments are flat
        if wheel := _local_wheel(request):
            spec = {**spec, "wheel_sha256": spec["wheel_sha256"] or sha256(wheel)}
        return {**request, "spec": spec}

    def supply(self, name: str, request: dict[str, Any], scratch: Path) -> Path | None:
        if name != "build":
            return _local_wheel(request) if name == "wheel" else None
        copy = request.get("build_copy")
        if not copy or not Path(copy).is_dir():
            key = request.get("spec", request)["build_key"]
            raise Failure(
                f"The build {key} is neither in this node's store nor on the controller.",
                "Run site.yml or tensorsmith.hpc.build, and check that the builder finishes.",
            )
        return pack({".": Path(copy)}, scratch / "build.tar.gz")


def _local_wheel(request: dict[str, Any]) -> Path | None:
    wheel = request.get("wheel")
    if not wheel or is_url(wheel):
        return None
    if not (path := Path(wheel).expanduser()).is_file():
        raise Failure(f"{path} does not exist on the controller.", "Name a file on the controller, or a URL.")
    return path
