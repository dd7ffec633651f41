"""uv and micromamba. A bare node has neither, so the controller sends each the first time that it is needed."""

from __future__ import annotations

import contextlib
import json
import platform
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .._base.context import Context
from .._base.depot import entry_name, supplied
from .._base.destination import Destination, prefix_of
from .._base.files import close_to_others, locked, remove, replacing, write_text
from .._base.layout import Prefix
from .._base.process import Command, run
from .._base.records import fingerprint, load
from .._host.distributions import System
from .._host.machine import operating_system
from .._host.packages import can_install
from .clients import client_environment, uv_flags
from .conda_homes import is_complete, is_intact

MICROMAMBA = "micromamba>=2,<3"
ORDER = "order.txt"  # In an entry of conda packages, this file has their names, with dependencies first.


def conda_home(prefix: Prefix, name: str, specs: Sequence[str]) -> Path:
    """Where the environment of these packages is. Other packages get another folder, so versions stand side by side."""
    return prefix.tools / f"{name}-{fingerprint(specs, 8)}"


def conda_entry(specs: Sequence[str], architecture: str, glibc: str) -> str:
    return entry_name("conda", specs, architecture, glibc)


@contextlib.contextmanager
def listed(lines: Sequence[str], suffix: str = ".txt") -> Iterator[Path]:
    """A private file of these lines. On a command line, every user would see an address's password."""
    with tempfile.NamedTemporaryFile("w", suffix=suffix, encoding="utf-8") as stream:
        print(*lines, sep="\n", file=stream, flush=True)
        yield Path(stream.name)


@dataclass(frozen=True)
class Installers:
    prefix: Prefix
    context: Context
    channel: str = "conda-forge"
    wheelhouse: Path | None = None  # This folder replaces every package index.
    own_cache: Path | None = None  # This cache is deleted after the install.

    def may_use(self, system: System) -> bool:
        """Whether tools may come from the distribution."""
        return can_install(system) and not self.context.keep_to_prefix

    @contextlib.contextmanager
    def with_wheels(self, name: str, what: str) -> Iterator[Installers]:
        """A copy of the installers that uses the controller's wheels of that name, if there are any."""
        with supplied(name, what, self.context, self.prefix.cache) as folder:
            yield replace(self, wheelhouse=folder)

    def program(self, name: str) -> Path:
        path = self.prefix.tools / name
        if not path.exists():
            upload = self.context.upload(name)
            self.prefix.claim()
            with replacing(path) as temporary:
                shutil.copyfile(upload, temporary)
                temporary.chmod(0o755)
        return path

    def uv(
        self, arguments: Command, problem: str, remedy: str, variables: Mapping[str, str] | None = None, shown: int = 12
    ) -> str:
        # A cache that lasts is copied from: a file that is changed in an environment must not change in the cache.
        own = {"UV_CACHE_DIR": str(self.prefix.cache / "uv"), "UV_LINK_MODE": "copy"}
        if self.own_cache:
            own = {"UV_CACHE_DIR": str(self.own_cache), "UV_LINK_MODE": "hardlink"}
        env = {**client_environment(), **(variables or {}), **own}
        if self.wheelhouse and arguments[1] in ("install", "compile"):
            env = {name: value for name, value in env.items() if not re.search("^UV_.*(INDEX|FIND_LINKS)", name)}
            local: Command = ["--no-config", "--offline", "--no-index", "--find-links", self.wheelhouse]
            arguments = [*arguments[:2], *local, *arguments[2:]]
        elif arguments[1] in ("install", "compile"):
            arguments = [*arguments[:2], *uv_flags(), *arguments[2:]]
        try:
            return run([self.program("uv"), *arguments], problem, remedy, env, cwd=self.prefix.root, shown=shown)
        finally:
            # The unpacked wheels are many, and need no change.
            close_to_others(self.prefix.cache / "uv", skip="archive-")

    def conda(self, name: str, specs: Sequence[str], finish: Callable[[Path], None] | None = None) -> tuple[Path, bool]:
        """The environment of these packages, and whether it had to be made.

        Conda writes the folder's path into its files, so this cannot be renamed into place. A mark, written last,
        says that it is whole.
        """
        home = conda_home(self.prefix, name, specs)
        usable = is_complete if finish else is_intact  # `finish` may move what conda has listed
        if (there := usable(home)) or self.context.check_mode:
            return home, not there
        self.program("micromamba")
        with locked(home):
            if not usable(home):
                self.create_conda(home, specs)
                if finish:
                    finish(home)
                write_text(home / ".complete", "\n".join(specs) + "\n")
        return home, True

    def create_conda(self, home: Path, specs: Sequence[str], options: Sequence[str] = ()) -> None:
        """Makes an environment at `home`, in place of anything there."""
        remove(home)
        cache = self.prefix.cache / "conda"
        cache.mkdir(parents=True, exist_ok=True)
        name = conda_entry(specs, platform.machine(), operating_system().glibc)
        # YAML's form of an environment, which is the one kind of file that names a channel.
        described = json.dumps({"channels": [self.channel, "nodefaults"], "dependencies": list(specs)})
        with supplied(name, " ".join(specs), self.context, cache) as folder, listed([described], ".yml") as file:
            wanted: Command = ["--override-channels", "--file", file]
            if folder:
                files = (folder / ORDER).read_text().split()
                write_text(folder / "explicit.txt", "\n".join(["@EXPLICIT", *(f"file://{folder}/{n}" for n in files)]))
                wanted = ["--offline", "--file", folder / "explicit.txt"]
            self.micromamba(
                home,
                ["create", *options, *wanted],
                f"Cannot install {' '.join(specs)} from {self.channel}.",
                "Check that the node reaches the channel, or name a mirror in tensorflow_conda_channel.",
            )

    def micromamba(self, home: Path, arguments: Command, problem: str, remedy: str) -> None:
        """Changes the environment at `home`."""
        cache = self.prefix.cache / "conda"
        # HOME is where micromamba lists its environments; the user's .condarc is named instead.
        condarc = [path for path in (Path.home() / ".mambarc", Path.home() / ".condarc") if path.exists()]
        env = {**({"CONDARC": str(condarc[0])} if condarc else {}), **client_environment(), "HOME": str(cache)}
        run([self.program("micromamba"), *arguments, "--yes", "--root-prefix", cache, "-p", home], problem, remedy, env)
        for folder in (home, cache):
            close_to_others(folder)


def installers_for(request: Mapping[str, Any], context: Context) -> Installers:
    return Installers(prefix_of(request), context, load(Destination, request).conda_channel)
