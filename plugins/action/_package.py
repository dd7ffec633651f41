"""Gets a class's live releases from a node, and makes packages of them on the controller."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

from ..module_utils._base.errors import Failure, explained
from ..module_utils._base.files import remove, replacing
from ..module_utils._base.network import using
from ..module_utils._base.records import fingerprint, load, plain
from ..plugin_utils._actions.base import Action
from ..plugin_utils._actions.requests import failure_in
from ..plugin_utils._packaging.deb import make_deb
from ..plugin_utils._packaging.package import Package
from ..plugin_utils._packaging.rpm import make_rpm
from ..plugin_utils._supply.here import run_here
from ..plugin_utils._supply.programs import cache_dir

_MAKERS = {"deb": make_deb, "rpm": make_rpm}


class ActionModule(Action):
    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        from ..plugin_utils._actions.site import network_of, site_settings

        def ask(step: str) -> dict[str, Any]:
            own = {"prefix": order["prefix"], "node_class": order["node_class"], "step": step}
            result = self.execute({"request": own}, variables)
            if result.get("failed"):
                raise failure_in(result)
            return result

        order, folder = plain(arguments["order"]), Path(arguments["folder"], "packages")
        formats, payload = self._formats(order["formats"]), plain(ask("describe")["payload"])
        digest = fingerprint([payload["digest"], order["system_packages"], order["modulefiles"]], 8)
        stamp = f"{time.strftime('%Y%m%d%H%M%S', time.gmtime())}.{digest}"
        package = load(Package, {**order, **payload, "stamp": stamp})
        wanted = [kind for kind in formats if not any(folder.glob(f"*.{digest}[._]*.{kind}"))]
        if wanted and not self._task.check_mode:
            os.umask(0o022)
            with using(*network_of(site_settings(variables, self._templar.template))):
                programs = {kind: _program(kind, order["conda_channel"]) for kind in wanted}
            with explained(), tempfile.TemporaryDirectory(prefix="tensorsmith-package-", dir="/var/tmp") as name:
                archive = Path(name, "payload.tar")
                self._connection.fetch_file(ask("pack")["archive"], str(archive))
                ask("clean")
                for kind, program in programs.items():
                    (scratch := Path(name, kind)).mkdir()
                    made = _MAKERS[kind](package, archive, scratch, program)
                    with replacing(folder / made.name) as temporary:
                        shutil.move(made, temporary)
                    remove(scratch)
        for path in sorted(folder.glob(f"*.{digest}[._]*")):
            self._display.display(str(path))
        return {"changed": bool(wanted)}

    def _formats(self, named: list[str]) -> list[str]:
        if shutil.which("dpkg-deb") or (named and "deb" not in named):
            return named or ["deb", "rpm"]
        if named:
            raise Failure("The controller has no dpkg-deb, and conda-forge has none.", "Install the package dpkg.")
        self._display.warning("The controller has no dpkg-deb, so only an RPM is made.")
        return ["rpm"]


def _program(kind: str, channel: str) -> str:
    if found := shutil.which("dpkg-deb" if kind == "deb" else "rpmbuild"):
        return found
    home = run_here(lambda here: here.conda("rpm", ["rpm-tools"])[0], cache_dir() / "own", channel)
    return str(home / "bin/rpmbuild")
