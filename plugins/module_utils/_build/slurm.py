"""Runs the compile as a Slurm job, and as a further one each time that one is cut short."""

from __future__ import annotations

import shlex
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from .._base.errors import Failure
from .._base.files import read_text
from .._base.process import attempt, last_lines, run
from .._host.slurm_client import Slurm, allocation, cancel_job, environment
from .log import Cancelled
from .state import Progress, State

POLL_SECONDS = (2, 30)  # at first, and once it has run for a while
FRUITLESS_JOBS = 3
_CUT_SHORT = ("TIMEOUT", "PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "OUT_OF_MEMORY", "GONE")
_OVER = (*_CUT_SHORT, "COMPLETED", "FAILED", "CANCELLED", "DEADLINE")


def submission(slurm: Slurm, key: str, work: Path, command: Sequence[str]) -> list[str]:
    return [
        "sbatch",
        "--parsable",
        f"--job-name=tensorsmith-{key}",
        f"--chdir={work}",
        "--output=slurm.log",
        "--open-mode=append",
        *allocation(slurm, whole_node=True),
        f"--wrap=exec {shlex.join(command)}",
    ]


def check(slurm: Slurm, work: Path) -> None:
    """Has Slurm itself judge the request, without queueing anything."""
    command = submission(slurm, "check", work, ["true"])
    remedy = "Correct the tensorflow_slurm_* settings. The builder must be a host that can submit jobs."
    run(
        [command[0], "--test-only", *command[1:]],
        "Slurm does not accept the build's job.",
        remedy,
        environment(),
        timeout=120,
    )


def see_through(
    slurm: Slurm, state: State, work: Path, command: Sequence[str], job: str, submitted: Callable[[str], None]
) -> None:
    """Returns once the compile has left its result. `job` is one that an earlier supervisor submitted, if any."""
    env, fruitless, furthest = environment(), 0, 0
    result = state.folder / "result.json"
    if job and _look(job, env)[0] in _OVER:
        job = ""
    while True:
        if not job:
            result.unlink(missing_ok=True)
            output = run(
                submission(slurm, state.key, work, command),
                "Slurm does not accept the build's job.",
                "Check with the site.",
                env,
            )
            job = output.strip().splitlines()[-1].partition(";")[0]
            submitted(job)
        ending, reached = _follow(job, state, env)
        # One that is cut short may first report that Bazel was killed, which is no reason to give up.
        if result.exists() and ending not in _CUT_SHORT[:4] and ending != "CANCELLED":
            return
        if ending not in _CUT_SHORT:
            raise Failure(
                f"Slurm job {job} ended as {ending}.\n{last_lines(read_text(work / 'slurm.log') or '', 4)}".rstrip(),
                "Run again to go on."
                if ending == "CANCELLED"
                else "Compute nodes must see the prefix and tensorflow_build_dir at the same paths.",
            )
        fruitless, furthest = 0 if reached > furthest else fruitless + 1, max(furthest, reached)
        if fruitless >= FRUITLESS_JOBS:
            raise Failure(
                f"{fruitless} Slurm jobs in a row got no further. The last ended as {ending}.",
                "Raise tensorflow_slurm_time, or the memory in tensorflow_slurm_options. Finished work is kept.",
            )
        state.report(Progress("queued", note=f"Slurm job {job} ended as {ending}, so another goes on."))
        job = ""


def _follow(job: str, state: State, env: dict[str, str]) -> tuple[str, int]:
    """How it ended, and the most actions that it was seen to have done."""
    begin, reached = time.monotonic(), 0
    while True:
        now, reason = _look(job, env)
        reached = max(reached, state.progress.done)
        if now in _OVER:
            return now, reached
        if now == "PENDING":
            state.report(replace(state.progress, phase=f"queued as Slurm job {job} ({reason})"))
        for _ in range(POLL_SECONDS[time.monotonic() - begin > 120]):
            if state.cancelled:
                cancel_job(job)
                raise Cancelled
            if now == "RUNNING" and (state.folder / "result.json").exists():
                time.sleep(0.5)
                break
            time.sleep(1)


def _look(job: str, env: dict[str, str]) -> tuple[str, str]:
    """Its state and the reason. A controller that does not answer is not a job that has ended."""
    done = attempt(["squeue", "--noheader", "--states=all", f"--jobs={job}", "--format=%T %r"], env, timeout=120)
    if done.returncode != 0 and "Invalid job id" not in done.stderr:
        return "UNKNOWN", ""
    now, _space, reason = done.stdout.strip().partition(" ")
    return now or "GONE", reason
