"""`plan.yml` on 1,000 and on 10,000 saved surveys: the time and memory of the whole playbook.

Run: .venv/bin/python benchmarks/large_plan.py [ROUNDS]

The surveys are copies of those in inventories/mixed-cluster, which are of three classes.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MODELS = ("xeon01", "epyc01", "gpu01")
COUNTS = (1000, 10_000)


def write_fleet(folder: Path, count: int) -> None:
    models = [json.loads((ROOT / f"inventories/mixed-cluster/surveys/{name}.json").read_text()) for name in MODELS]
    (folder / "surveys").mkdir(parents=True)
    for number in range(count):
        name = f"node{number:05}"
        (folder / f"surveys/{name}.json").write_text(json.dumps({**models[number % len(models)], "hostname": name}))
    (folder / "hosts").write_text(
        f"[tensorflow]\nnode[00000:{count - 1:05}]\n[all:vars]\ntensorflow_version=2.20.0\n"
        f"tensorflow_accept_nvidia_licenses=true\ntensorflow_surveys={folder}/surveys\ntensorflow_report_dir={folder}\n"
    )


def plan(folder: Path) -> tuple[float, float]:
    """Seconds, and the peak MB of the largest process."""
    command = [
        str(Path(sys.executable).with_name("ansible-playbook")),
        "playbooks/plan.yml",
        "-i",
        str(folder / "hosts"),
    ]
    start = time.perf_counter()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _pid, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit((folder / "log").read_text()[-3000:])
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name, str(count)) for count in COUNTS]
        for folder, count in zip(folders, COUNTS, strict=True):
            write_fleet(folder, count)
        for _ in range(rounds):
            small, large = figures = list(map(plan, folders))
            for folder, (seconds, megabytes) in zip(folders, figures, strict=True):
                made = json.loads((folder / "plan.json").read_text())
                counts = f"{len(made['classes'])} classes, {len(made['builds'])} builds"
                print(f"{folder.name:>5}: {seconds:.1f} s, {megabytes:.0f} MB, {counts}")
            print(f"{large[0] / small[0]:.1f}x the time, {large[1] / small[1]:.1f}x the memory", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
