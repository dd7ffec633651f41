"""Modulefiles for all that is live under a prefix. Each is Lua for Lmod, and Tcl for Environment Modules.

None depends on the node: they lead to the launcher, which picks the build and the settings where Python starts.
"""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Mapping
from pathlib import Path

from .._base.errors import Failure
from .._base.files import link, link_target, read_text
from .._base.layout import Prefix
from .module_names import CURRENT, NAME
from .offers import Offer

_TCL, _LUA = "#%Module1.0\n# Written by Tensorsmith.\n", "-- Written by Tensorsmith.\n"
_HELP = """{about}.
`python` picks the build and the settings for the node and the job where it starts.

  Your own packages:  tensorsmith venv ~/envs/NAME && . ~/envs/NAME/bin/activate && pip install PACKAGE
  A Jupyter kernel:   tensorsmith kernel
  Several nodes:      srun tensorsmith run --multi-worker -- python train.py
  If it fails:        tensorsmith doctor"""


def modulefiles(prefix: Prefix, offers: Mapping[str, Offer]) -> dict[Path, str]:
    folder, modules = prefix.modules / NAME, {name: offer.module for name, offer in offers.items()}
    texts = {folder / ".version": f'{_TCL}set ModulesVersion "{CURRENT}"\n'}
    for name, module in modules.items():
        variant, version = module.variant, module.version
        about = f"TensorFlow {version or 'as it is live'}{f', variant {variant}' if variant else ''}, for this node"
        chosen = {"TENSORSMITH_VARIANT": variant, "TENSORSMITH_VERSION": version}
        refusal = module.instead and f"{NAME}/{name} was retired. Load {NAME}/{module.instead} instead."
        parts = refusal or about, offers[name], {key: value for key, value in chosen.items() if value}, refusal
        texts |= {folder / name: _tcl(*parts), folder / f"{name}.lua": _lua(*parts)}
    if hidden := [f"{NAME}/{name}" for name, module in sorted(modules.items()) if module.instead]:
        # Each system reads only its own file. Lmod would pass over .version, so its file names the default again.
        tcl = "".join(f"    module-hide {name}\n" for name in hidden)
        lua = "".join(f'hide_version("{name}")\n' for name in hidden)
        texts[folder / ".modulerc"] = f"{_TCL}if {{[llength [info commands module-hide]]}} {{\n{tcl}}}\n"
        texts[folder / ".modulerc.lua"] = f'{_LUA}module_version("{NAME}/{CURRENT}", "default")\n{lua}'
    return texts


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


def _tcl(about: str, offer: Offer, variables: Mapping[str, str], refusal: str) -> str:
    """Environment Modules has pushenv, which gives a user's own value back, from 5.1 on."""

    def word(text: str) -> str:
        return '"' + re.sub(r'([\\"$\[\]{}])', r"\\\1", text) + '"'

    lines = [f"if {{[module-info mode load]}} {{puts stderr {word(refusal)}; break}}"] * bool(refusal)
    lines += [f"proc ModulesHelp {{}} {{puts stderr {word(refusal or _HELP.format(about=about))}}}"]
    lines += [f"module-whatis {word(about)}", f"conflict {NAME}"]
    lines += [f"if {{[is-avail {word(name)}]}} {{module load {word(name)}}}" for name in offer.site_modules]
    lines += [f"prepend-path PATH {word(str(offer.folder))}"]
    lines += ["set keep [expr {[llength [info commands pushenv]] ? {pushenv} : {setenv}}]"] * bool(variables)
    lines += [f"$keep {name} {word(value)}" for name, value in variables.items()]
    return _TCL + "".join(f"{line}\n" for line in lines)


def _lua(about: str, offer: Offer, variables: Mapping[str, str], refusal: str) -> str:
    """Lmod reads Tcl too, but there its pushenv does not undo itself."""
    word = functools.partial(json.dumps, ensure_ascii=False)
    lines = [f'if mode() == "load" then LmodError({word(refusal)}) end'] * bool(refusal)
    lines += [f"help({word(refusal or _HELP.format(about=about))})", f"whatis({word(about)})"]
    lines += [f"if isAvail({word(name)}) then depends_on({word(name)}) end" for name in offer.site_modules]
    lines += [f'prepend_path("PATH", {word(str(offer.folder))})']
    lines += [f"pushenv({word(name)}, {word(value)})" for name, value in variables.items()]
    return _LUA + "".join(f"{line}\n" for line in lines)
