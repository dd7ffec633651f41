"""Runs scenarios, several at a time, and prints a table of how each ended."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# These compile the same files, so they run in turn. The first fills Bazel's cache for the others.
_IN_TURN = ("classes", "source", "variants")
# The longest start first, so that the last to end is a short one.
_LONGEST = (
    *("nfs", "research", "tuning", "upgrades", "cuda", "manual", "farm", "numa", "airgap", "faults", "cluster"),
    *("headers", "stock", "years", "toolchains", "operations"),
)
# A scenario waits for part of its time, so one more runs than there are CPUs. Each may need 10 GiB of disk.
_AT_ONCE = min(len(os.sched_getaffinity(0)) + 1, 4)
_CACHE = "TENSORSMITH_LAB_BAZEL_CACHE"


@dataclass(frozen=True)
class Result:
    scenario: str
    passed: bool
    minutes: float


def run(scenario: str, environment: Mapping[str, str]) -> Result:
    """The output is shown at the end, so that scenarios do not mix their lines."""
    command = ["molecule", "--base-config", ".config/molecule/config.yml", "test", "--scenario-name", scenario]
    log = Path(tempfile.gettempdir(), f"tensorsmith-{scenario}.log")
    print(f"Running {scenario}. To follow it: tail -f {log}", flush=True)
    began = time.monotonic()
    with log.open("w") as stream:
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream)
    result = Result(scenario, done.returncode == 0, (time.monotonic() - began) / 60)
    print(f"{log.read_text(errors='replace')}\n{_row(result)}", flush=True)
    return result


def run_all(scenarios: Sequence[str], environment: Mapping[str, str]) -> list[Result]:
    longest_first = dict.fromkeys(name for name in (*_LONGEST, *scenarios) if name in scenarios)
    lanes = [[name for name in _IN_TURN if name in scenarios]]
    lanes += [[name] for name in longest_first if name not in _IN_TURN]
    results = []
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for lane in pool.map(lambda names: [run(name, environment) for name in names], lanes):
            results += lane
    return results


def _row(result: Result) -> str:
    return f"{result.scenario:12}{'passed' if result.passed else 'FAILED':8}{result.minutes:.0f}"


def main(scenarios: Sequence[str]) -> int:
    began = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="tensorsmith-bazel-", dir="/var/tmp") as cache:
        results = run_all(scenarios, {_CACHE: cache, **os.environ})
    print(f"\n{'SCENARIO':12}{'RESULT':8}MINUTES", *sorted(map(_row, results)), sep="\n")
    print(f"{'in all':20}{(time.monotonic() - began) / 60:.0f}")
    return 0 if all(result.passed for result in results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
