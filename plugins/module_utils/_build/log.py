"""Runs the long steps of a build, keeping their output in one file on the builder."""

from __future__ import annotations

import contextlib
import os
import re
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .._base.errors import Failure
from .._base.process import last_lines, quoted, redact
from .._diagnosis.diagnose import Diagnosis, as_text, diagnose
from .progress import Pace
from .state import Progress, State

RESERVE = "reserve"  # a file in the log's folder, which is given up when the disk fills, so that we can still say so
_LONGEST_LINE = 1 << 16


class Cancelled(Failure):
    def __init__(self) -> None:
        super().__init__("The build was cancelled.", "Finished work is kept, so the next run continues from here.")


class StepFailed(Failure):
    def __init__(self, step: str, status: int, diagnosis: Diagnosis, tail: str, log: Path) -> None:
        printed = as_text(diagnosis) if diagnosis.first_error else last_lines(tail, 5)
        # A repository rule gives its reason below its traceback.
        if not diagnosis.findings and (reason := re.search(r"(?m)^Error in (fail: *\n.*|\w+: .+)", tail)):
            printed += "\n" + last_lines(reason[0])
        super().__init__(
            f"{step} failed with status {status}.\n{printed}",
            f"The full log is {log} on the builder. Finished work is kept, so the next run continues from here.",
        )
        # A client that was killed outright says nothing.
        self.kinds = tuple(finding.kind for finding in diagnosis.findings) or ("killed",) * (status == -signal.SIGKILL)


@dataclass
class BuildLog:
    path: Path
    state: State
    commands: list[str] = field(default_factory=list)
    note: str = ""

    def enter(self, phase: str) -> None:
        if self.state.cancelled:
            raise Cancelled
        self.state.report(Progress(phase, note=self.note))

    def remark(self, text: str) -> None:
        self.note = text
        self.append(f"tensorsmith: {text}\n")

    def run(self, phase: str, command: Sequence[str], env: Mapping[str, str], cwd: Path) -> None:
        self.enter(phase)
        # The diagnosis starts at the command, whose options show what advice is followed already.
        offset = self.path.stat().st_size if self.path.exists() else 0
        self.append(f"$ {quoted(command)}\n")
        pace, pending, tail, shown = Pace(), b"", "", 0.0
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, env=env, cwd=cwd, **pipes) as process:  # type: ignore[call-overload]
            output, stopping = process.stdout.fileno(), False
            while (block := os.read(output, 1 << 16) if select.select([output], [], [], 1)[0] else None) != b"":
                # Whole lines, so that no secret is cut in two before it can be hidden.
                lines, newline, pending = (pending + (block or b"")).rpartition(b"\n")
                if len(pending) > _LONGEST_LINE:
                    lines, newline, pending = lines + newline + pending, b"\n", b""
                text, now = redact((lines + newline).decode(errors="replace")), time.monotonic()
                tail = (tail + text)[-_LONGEST_LINE:]
                self.append(text)
                for line in text.splitlines():
                    pace.see(line, now)
                if now - shown >= 1:
                    shown = now
                    self.state.report(Progress(phase, pace.done, pace.total, pace.seconds_left(now), self.note))
                    if not stopping and (stopping := self.state.cancelled):
                        process.send_signal(signal.SIGINT)
            self.append(redact(pending.decode(errors="replace")))
        if process.returncode != 0:
            if self.state.cancelled:
                raise Cancelled
            self.path.with_name(RESERVE).unlink(missing_ok=True)
            step = "Packaging" if phase == "packaging" else "Bazel"
            raise StepFailed(step, process.returncode, _diagnosed(self.path, offset), tail, self.path)
        if phase in ("compiling", "packaging"):
            self.commands.append(quoted(command))

    def append(self, text: str) -> None:
        for _ in range(2 if text else 0):
            with contextlib.suppress(OSError):
                with self.path.open("a", encoding="utf-8") as log:
                    log.write(text)
                return
            self.path.with_name(RESERVE).unlink(missing_ok=True)


def _diagnosed(log: Path, offset: int) -> Diagnosis:
    """A log that cannot be read must not hide the failure of the build."""
    try:
        return diagnose(log, offset)
    except Failure:
        return Diagnosis((), "")
