"""Hands a command to the launcher. Every `tensorsmith run` pays for this file's imports, so it has next to none."""

from __future__ import annotations

import os
import sys

from ...module_utils._in_release.startup import slurm_tasks_here, usable_cores, usable_cpus


def own_prefix() -> str:
    in_home = os.path.expanduser("~/.local/opt/tensorflow")
    return os.environ.get("TENSORSMITH_PREFIX") or (in_home if os.path.isdir(in_home) else "/opt/tensorflow")


def launch_command(prefix: str, command: list[str]) -> list[str]:
    """With no command, the launcher prints its release and its environment."""
    return [f"{prefix}/bin/.launch", str(usable_cores()), str(usable_cpus()), *command]


def with_our_python(prefix: str, path: str) -> str:
    """A PATH that has our `python`, first unless the user has placed it behind a venv of their own."""
    return path if f":{prefix}/bin/" in f":{path}:".replace(":", "/:") else f"{prefix}/bin:{path}"


def start(prefix: str, command: list[str], variables: dict[str, str]) -> None:
    """Becomes the command. Returns only by exiting."""
    import _signal  # type: ignore[import-not-found]  # `signal` would import enum

    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores these, which the command would inherit
        _signal.signal(number, _signal.SIG_DFL)
    env = {**os.environ, **variables, "PATH": with_our_python(prefix, os.environ.get("PATH", os.defpath))}
    words = launch_command(prefix, command)
    try:
        os.execve(words[0], words, env)
    except OSError:
        print(f"tensorsmith: {prefix} has no TensorFlow.\nRun site.yml, or give --prefix.", file=sys.stderr, flush=True)
        os._exit(2)


def start_plainly(prefix: str, command: list[str]) -> None:
    """Returns if there is more to do: the tasks of a job step must share out their node."""
    if slurm_tasks_here() == 1:
        start(prefix, command, {})
