"""Runs the long steps of a build, keeping their output in one file on the builder."""

from __future__ import annotations

import collections
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .._base.errors import Failure
from .._base.process import last_lines, quoted, redact

_ERROR = re.compile(r"^ERROR: |^FATAL: |\berror: |\bError\b.*: ")


@dataclass
class BuildLog:
    path: Path
    commands: list[str] = field(default_factory=list)

    def run(self, step: str, command: Sequence[str], env: Mapping[str, str], cwd: Path) -> None:
        self.commands.append(quoted(command))
        errors: list[str] = []
        tail: collections.deque[str] = collections.deque(maxlen=12)
        with self.path.open("a", encoding="utf-8", buffering=1) as log:
            log.write(f"$ {self.commands[-1]}\n")
            with subprocess.Popen(
                command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            ) as process:
                for raw in process.stdout or ():
                    line = redact(raw.decode(errors="replace"))
                    log.write(line)
                    # A repository rule gives its reason on the line after its error.
                    explains = bool(tail) and tail[-1].startswith("Error in fail:")
                    tail.append(line)
                    if len(errors) < 8 and (explains or _ERROR.search(line)):  # the first errors give the cause; the last never do
                        errors.append(line)
        if process.returncode != 0:
            raise Failure(
                f"{step} failed with status {process.returncode}.\n{last_lines(''.join(errors or tail))}",
                f"The full log is {self.path} on the builder. Finished work is kept, so the next run goes on from here.",
            )
