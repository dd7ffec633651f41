"""Modulefiles for all that is live under a prefix. They are Tcl, which Lmod and Environment Modules both read.

None depends on the node: they lead to the launcher, which picks the build and the settings where Python starts.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from .._base.errors import Failure
from .._base.files import link, link_target, read_text, write_text
from .._base.layout import Prefix

NAME = "tensorflow"
CURRENT = "current"  # both systems keep the name `default` for themselves
HEAD = "#%Module1.0\n# Written by Tensorsmith.\n"


def modulefiles(prefix: Prefix, version_links: Sequence[Path] = ()) -> dict[Path, str]:
    """For these links, or else for all."""
    folder = prefix.modules / NAME
    texts = {folder / ".version": f'{HEAD}set ModulesVersion "{CURRENT}"\n', folder / CURRENT: _text(prefix, "", "")}
    for path in version_links or sorted(prefix.live("").glob("*/.*@*")):
        variant, _at, version = path.name[1:].partition("@")
        if not re.fullmatch(r"\d+\.\d+(\.\d{1,3})?", version):  # a link that is being written
            continue
        if variant == link_target(path.with_name(".default")):
            texts[folder / version] = _text(prefix, "", version)
        if variant != "default":
            texts[folder / variant] = _text(prefix, variant, "")
            texts[folder / f"{version}-{variant}"] = _text(prefix, variant, version)
    return texts


def write_modulefiles(prefix: Prefix) -> None:
    texts = modulefiles(prefix)
    for path, text in texts.items():
        write_text(path, text)
    for path in set(ours_in(prefix)) - set(texts):
        path.unlink()


def ours_in(prefix: Prefix) -> list[Path]:
    return [path for path in (prefix.modules / NAME).glob("*") if (read_text(path) or "").startswith(HEAD)]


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


def _text(prefix: Prefix, variant: str, version: str) -> str:
    about = f"TensorFlow {version or 'as it is live'}{f', variant {variant}' if variant else ''}"
    chosen = {"TENSORSMITH_VARIANT": variant, "TENSORSMITH_VERSION": version}
    lines = [
        f"module-whatis {_word(about + ', built and tuned for the node that it runs on')}",
        f"conflict {NAME}",
        f"prepend-path PATH {_word(f'{prefix.root}/bin')}",
        "set keep [expr {[llength [info commands pushenv]] ? {pushenv} : {setenv}}]" if variant or version else "",
        *(f"$keep {name} {_word(value)}" for name, value in chosen.items() if value),
    ]
    return HEAD + "".join(f"{line}\n" for line in lines if line)


def _word(text: str) -> str:
    return '"' + re.sub(r'([\\"$\[\]])', r"\\\1", text) + '"'
