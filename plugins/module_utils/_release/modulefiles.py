"""Modulefiles for all that is live under a prefix. Each is Lua for Lmod, and Tcl for Environment Modules.

None depends on the node: they lead to the launcher, which picks the build and the settings where Python starts.
"""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .._base.errors import Failure
from .._base.files import link, link_target, read_text, write_text
from .._base.layout import Prefix

NAME = "tensorflow"
CURRENT = "current"  # both systems keep the name `default` for themselves
_TCL, _LUA = "#%Module1.0\n# Written by Tensorsmith.\n", "-- Written by Tensorsmith.\n"


def modulefiles(prefix: Prefix, version_links: Sequence[Path] = ()) -> dict[Path, str]:
    """For these links, or else for all."""
    modules = {CURRENT: ("", "")}  # name -> variant and version
    for path in version_links or sorted(prefix.live("").glob("*/.*@*")):
        variant, _at, version = path.name[1:].partition("@")
        if not re.fullmatch(r"\d+\.\d+(\.\d{1,3})?", version):  # a link that is being written
            continue
        if variant == link_target(path.with_name(".default")):
            modules[version] = "", version
        if variant != "default":
            modules |= {variant: (variant, ""), f"{version}-{variant}": (variant, version)}
    folder = prefix.modules / NAME
    texts = {folder / ".version": f'{_TCL}set ModulesVersion "{CURRENT}"\n'}
    for name, (variant, version) in modules.items():
        about = f"TensorFlow {version or 'as it is live'}{f', variant {variant}' if variant else ''}, for this node"
        chosen = {"TENSORSMITH_VARIANT": variant, "TENSORSMITH_VERSION": version}
        parts = about, f"{prefix.root}/bin", {key: value for key, value in chosen.items() if value}
        texts |= {folder / name: _tcl(*parts), folder / f"{name}.lua": _lua(*parts)}
    return texts


def write_modulefiles(prefix: Prefix) -> None:
    texts = modulefiles(prefix)
    for path, text in texts.items():
        write_text(path, text)
    for path in set(ours_in(prefix)) - set(texts):
        path.unlink()


def ours_in(prefix: Prefix) -> list[Path]:
    return [path for path in (prefix.modules / NAME).glob("*") if (read_text(path) or "").startswith((_TCL, _LUA))]


def is_published(prefix: Prefix, site_folder: str) -> bool:
    return link_target(Path(site_folder, NAME)) == str(prefix.modules / NAME)


def publish(prefix: Prefix, site_folder: str) -> None:
    """Links them into a folder of the site's MODULEPATH."""
    path = Path(site_folder, NAME)
    if not is_published(prefix, site_folder) and (path.exists() or path.is_symlink()):
        raise Failure(
            f"{path} holds the site's own modules.",
            f"Leave tensorflow_modulefiles unset, and add {prefix.modules} to MODULEPATH.",
        )
    link(path, str(prefix.modules / NAME))


def _tcl(about: str, path: str, variables: Mapping[str, str]) -> str:
    """Environment Modules has pushenv, which gives a user's own value back, from 5.1 on."""

    def word(text: str) -> str:
        return '"' + re.sub(r'([\\"$\[\]])', r"\\\1", text) + '"'

    lines = [f"module-whatis {word(about)}", f"conflict {NAME}", f"prepend-path PATH {word(path)}"]
    lines += ["set keep [expr {[llength [info commands pushenv]] ? {pushenv} : {setenv}}]"] * bool(variables)
    lines += [f"$keep {name} {word(value)}" for name, value in variables.items()]
    return _TCL + "".join(f"{line}\n" for line in lines)


def _lua(about: str, path: str, variables: Mapping[str, str]) -> str:
    """Lmod reads Tcl too, but there its pushenv does not undo itself."""
    word = functools.partial(json.dumps, ensure_ascii=False)
    lines = [f"whatis({word(about)})", f'prepend_path("PATH", {word(path)})']
    lines += [f"pushenv({word(name)}, {word(value)})" for name, value in variables.items()]
    return _LUA + "".join(f"{line}\n" for line in lines)
