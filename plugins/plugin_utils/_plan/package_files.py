"""Requirements files, constraints files and locks, read into the settings that they add to."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from ...module_utils._base import limits
from ...module_utils._base.errors import Failure
from ...module_utils._base.layout import newer_format
from ...module_utils._base.process import redact
from ...module_utils._release import lock
from ...module_utils._release.release import package_name
from .settings import Settings

_ENGINES = {"litert": "ai-edge-litert==2.4.1", "openvino": "openvino==2026.5.1"}  # the tested versions
_OPTION = re.compile(r"(-[a-z]|--[a-z-]+)[\s=]*(.*)")
_NAMED = "Write each package as NAME, NAME==VERSION or NAME @ URL. For a file on the nodes, that is a file:// URL."
_INDEX = "Take it out, and name the index in tensorflow_index_url, or in the nodes' pip.conf."


@dataclass
class Listing:
    """What some files say, with all that they include."""

    requirements: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    to_compile: list[str] = field(default_factory=list)  # the names after --no-binary
    files: list[Path] = field(default_factory=list)

    def read(self, path: Path, named_by: str, as_constraints: bool = False) -> Listing:
        if path.resolve() in map(Path.resolve, self.files):
            return self
        self.files.append(path)
        for line in re.sub(r"\\[ \t]*\n", " ", read_typed(path, named_by, limits.PACKAGE_LIST)).splitlines():
            if line := " ".join(re.sub(r"(^|\s)#.*", "", line).split()):
                self._take(line, path, as_constraints)
        return self

    def _take(self, line: str, path: Path, as_constraints: bool) -> None:
        option, value = found.groups() if (found := _OPTION.fullmatch(line)) else ("", "")
        if option in ("-r", "--requirement", "-c", "--constraint") and "://" not in value:
            self.read(path.parent / value.strip("'\""), str(path), as_constraints or option.lstrip("-")[0] == "c")
        elif option == "--no-binary" and ":" not in value:
            self.to_compile += map(package_name, value.split(","))
        elif option:
            remedy = _INDEX if re.search("index|links|trusted|^-[if]$", option) else f"Take it out. {_NAMED}"
            raise Failure(redact(f"{path} has `{line}`, which Tensorsmith does not support."), remedy)
        else:
            try:
                Requirement(line.partition(" --hash")[0])  # the installer checks the hashes
            except InvalidRequirement:
                raise Failure(redact(f"{path} has `{line[:200]}`, which names no package."), _NAMED) from None
            (self.constraints if as_constraints else self.requirements).append(line)


def read_typed(path: Path, named_by: str, limit: limits.Limit) -> str:
    """A file that someone has typed, with Unix line ends."""
    try:
        return re.sub(r"\r\n?", "\n", limit.read(path).decode("utf-8-sig"))
    except OSError as error:
        raise Failure(
            f"{named_by} names {path}, which the controller cannot read: {error.strerror}.",
            "Name a file on the controller.",
        ) from None
    except UnicodeDecodeError:
        raise Failure(f"{path} is not UTF-8 text.", "Save it as UTF-8. PowerShell's > writes UTF-16.") from None


def with_package_files(settings: Settings) -> Settings:
    """With each package either in `pip_packages` or in `compiled_packages`."""
    listing, limiting = Listing(), Listing()
    for path in settings.requirements:
        listing.read(Path(path), "tensorflow_requirements")
    for path in settings.constraints:
        limiting.read(Path(path), "tensorflow_constraints", as_constraints=True)
    lines = [*settings.pip_packages, *settings.compiled_packages, *listing.requirements]
    names = [*map(package_name, settings.compiled_packages), *listing.to_compile]
    constraints = [*listing.constraints, *limiting.constraints]
    if settings.lock:
        settings, locked = _with_lock(settings)
        pins = {package_name(line): line for line in locked.requirements if not lock.OWN.fullmatch(package_name(line))}
        # The lock's address has the commit, where the site's may name a branch.
        lines = [line for line in lines if "@" not in pins.get(package_name(line), "")]
        asked, names = set(map(package_name, lines)), [*locked.to_compile, *names]
        lines += [line for name, line in pins.items() if name not in asked]
        constraints += [line for name, line in pins.items() if name in asked]
    for engine in settings.engines:  # the site's own version wins, and so does a lock's
        lines += [_ENGINES[engine]] * (package_name(_ENGINES[engine]) not in map(package_name, lines))
    compiled = [line for name in dict.fromkeys(names) for line in lines if package_name(line) == name]
    if unlisted := [name for name in names if name not in map(package_name, lines)]:
        compiled += dict.fromkeys(unlisted)  # another package needs it
    return replace(
        settings,
        pip_packages=tuple(line for line in lines if line not in compiled),
        compiled_packages=_once(compiled),
        constraint_lines=_once(constraints),
    )


def _with_lock(settings: Settings) -> tuple[Settings, Listing]:
    """It also gives the versions of TensorFlow and Python, where the site leaves those open."""
    path = Path(settings.lock)
    header = lock.HEADER.search(read_typed(path, "tensorflow_lock", limits.PACKAGE_LIST))
    if not header:
        raise Failure(
            f"{path} is not the lock of a release.",
            "Name a file from locks/ in the report folder. Other lists go in tensorflow_requirements.",
        )
    if int(header["format"]) > lock.FORMAT:
        raise newer_format(str(path), header["format"])
    for name, own in (("version", settings.version), ("python", settings.python)):
        if own[:1].isdigit() and not any(f"{a}.".startswith(f"{b}.") for a, b in _both_ways(header[name], own)):
            raise Failure(
                f"tensorflow_{name} is {own}, but the lock {path} was made with {header[name]}.",
                f"Leave tensorflow_{name} unset, or name another lock.",
            )
    version = max(settings.version, header["version"], key=len)
    chosen = replace(settings, version=version, python=settings.python or header["python"])
    return chosen, Listing().read(path, "tensorflow_lock")


def _both_ways(one: str, other: str) -> tuple[tuple[str, str], ...]:
    return (one, other), (other, one)


def _once(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(lines))
