"""Gives a release its profiles, and the node an allocator for them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from .._base.context import Outcome
from .._base.errors import Failure
from .._base.files import locked, read_json
from .._base.process import attempt
from .._provision import packages
from .._provision.installers import Installers, conda_home, is_complete
from .._release.release import MANIFEST
from .._survey.machine import operating_system
from .knobs import Traits
from .profiles import Applied, applied, apply
from .traits import traits_of

_LIBRARY = "libtcmalloc_minimal.so.4"
_FROM_CONDA = ("gperftools", ["gperftools"])


@dataclass(frozen=True)
class Request:
    release: str
    profile: str = "training"
    allocator: str = "tcmalloc"  # or system
    results: dict[str, Any] = field(default_factory=dict)  # by profile, from other nodes of the class


def set_up(request: Request, installers: Installers) -> Outcome:
    prefix, check_mode = installers.prefix, installers.context.check_mode
    manifest = read_json(prefix.release(request.release) / MANIFEST)
    if not manifest:
        if check_mode:
            return Outcome(True, after=f"profile {request.profile}\n")
        raise Failure(f"There is no release {request.release}.", "Install it first.")
    warnings, tcmalloc = [], ""
    if request.allocator == "tcmalloc" and manifest["package"] == "tensorflow":
        try:
            tcmalloc = _tcmalloc(installers)
        except Failure as failure:
            warnings.append(f"The profiles do without tcmalloc. {failure.problem}")
    traits = traits_of(manifest, tcmalloc)
    if request.allocator == "system":
        traits = Traits(tuple(name for name in traits.has if name not in ("tunables", "huge pages")))
    before, site = applied(prefix, request.release).profile, Applied(request.profile, request.allocator, traits)
    changed = apply(prefix, request.release, site, request.results, check_mode=True)
    if changed and not check_mode:
        with locked(prefix.profiles(request.release)):
            apply(prefix, request.release, site, request.results, check_mode=False)
    return Outcome(changed, {}, before and f"profile {before}\n", f"profile {request.profile}\n", tuple(warnings))


def _tcmalloc(installers: Installers) -> str:
    """The node's own, else the distribution's, else conda-forge's."""
    system, home = operating_system(), conda_home(installers.prefix, *_FROM_CONDA)
    if is_complete(home):
        return str(home / "lib" / _LIBRARY)
    if _on_node() or installers.context.check_mode:
        return _on_node()
    if system.family and system.family.tcmalloc and packages.can_install(system):
        packages.install(system, [system.family.tcmalloc])
    return _on_node() or str(installers.conda(*_FROM_CONDA)[0] / "lib" / _LIBRARY)


def _on_node() -> str:
    found = re.search(rf"{re.escape(_LIBRARY)} \(libc6,.*=> (\S+)", attempt(["/sbin/ldconfig", "-p"]).stdout)
    return found[1] if found else ""
