"""The time and memory of `tensorsmith inspect` on official wheels of three eras, beside unzipping each.

Run: .venv/bin/python benchmarks/inspect_wheels.py [ROUNDS]
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "molecule"))
WHEELS = (("tensorflow-gpu==1.15.5", "3.7"), ("tensorflow==2.14.1", "3.11"), ("tensorflow==2.22.0", "3.11"))
MAIN = "from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._cli.main import main; exit(main())"


def measure(*command: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    env = {**os.environ, "PYTHONPATH": str(ROOT / ".collections")}
    with subprocess.Popen([sys.executable, *command], env=env, stdout=subprocess.DEVNULL) as process:
        _pid, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed.")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def main(rounds: int) -> None:
    from lab.wheels import official_wheel

    for requirement, python in WHEELS:
        wheel = str(official_wheel(requirement, python))
        pairs = [(measure("-c", MAIN, "inspect", wheel), measure("-m", "zipfile", "-t", wheel)) for _ in range(rounds)]
        seconds = statistics.median(ours[0] for ours, _plain in pairs)
        ratio = statistics.median(ours[0] / plain[0] for ours, plain in pairs)
        print(
            f"{requirement:24} {seconds:4.1f} s  {max(ours[1] for ours, _ in pairs):3.0f} MB  {ratio:.2f}x zipfile -t"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
