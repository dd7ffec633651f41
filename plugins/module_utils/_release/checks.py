"""The result of one check, and the running of the computations."""

from __future__ import annotations

import inspect
import json
import signal
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .._base.process import attempt, last_lines
from .._base.records import load
from . import lite_model, numerics

TIMEOUT_SECONDS = 1800  # on a GPU newer than the build, the driver first compiles every kernel
_REMEDIES = {
    "import": "Check tensorflow_pip_packages, and that the wheel was made for this kind of node.",
    "gpu": "Mend the first link above that is broken. If none is, check CUDA_VISIBLE_DEVICES and /dev/nvidia*.",
    "xla": "XLA needs libdevice and ptxas: check XLA_FLAGS, and that the CUDA in use has both.",
}
_NUMERICS_REMEDY = "Do not use this wheel. Try another compiler, or a lower tensorflow_march."


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str
    remedy: str = ""


def compute(python: Path, suite: str, env: Mapping[str, str], more_paths: Sequence[Path] = ()) -> list[Check]:
    """Runs one suite of numerics.py with that Python."""
    # In an empty folder: inside a source tree, its `tensorflow` folder would be imported instead.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "numerics.py").write_text(inspect.getsource(numerics))
        Path(folder, "lite_model.py").write_text(inspect.getsource(lite_model))
        env = {**env, "KERAS_HOME": folder, "PYTHONDONTWRITEBYTECODE": "1"}
        done = attempt(
            [python, "numerics.py", suite, *more_paths], {"HOME": folder, **env}, Path(folder), TIMEOUT_SECONDS
        )
    lines = (line.removeprefix(numerics.MARK) for line in done.stdout.splitlines() if line.startswith(numerics.MARK))
    checks = [load(Check, json.loads(line)) for line in lines]
    names = ["import", *(check.__name__ for check in numerics.SUITES[suite])]
    if all(check.passed for check in checks) and (done.returncode != 0 or len(checks) < len(names)):
        ending = signal.strsignal(-done.returncode) if done.returncode < 0 else f"status {done.returncode}"
        step = names[min(len(checks), len(names) - 1)]
        checks.append(Check(step, False, f"Python ended with: {ending}\n{last_lines(done.stderr, 3)}".rstrip()))
    return [
        check if check.passed else replace(check, remedy=_REMEDIES.get(check.name, _NUMERICS_REMEDY))
        for check in checks
    ]
