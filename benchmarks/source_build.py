"""The real tflite_runtime build through us, against the same Bazel command typed by hand, on a lab node.

Run as root: .venv/bin/python benchmarks/source_build.py [ROUNDS]

The first round builds for a generic CPU, and any second one for this CPU. Both wheels are then timed
against the official one.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "molecule"))
BUILD_DIR, STORE = "/var/tmp/tensorsmith-root", "/opt/tensorflow/wheels"
# The source needs SSE4.1, so x86-64-v2 is as generic as it gets.
VARIANTS = {"generic": {"march": "x86-64-v2"}, "native": {}, "official": {"origin": "pypi", "version": "2.14.0"}}


class Node:
    def __init__(self, lab: Path) -> None:
        self.lab = lab

    def shell(self, script: str) -> str:
        return subprocess.run(
            ["ssh", "-n", "-F", self.lab / "ssh_config", "node", script], check=True, capture_output=True, text=True
        ).stdout

    def play(self, playbook: str, *names: str, **more: Any) -> tuple[float, float]:
        """The seconds of the whole playbook, and of its task that compiles."""
        settings = {
            "lab": str(self.lab),
            "ansible_ssh_common_args": f"-F {self.lab}/ssh_config",
            "tensorflow_report_dir": str(self.lab / "reports"),
            "tensorflow_compiler": "gcc",
            "tensorflow_system_packages": ["libabsl-dev", "pybind11-dev", "libfarmhash-dev", "libpthreadpool-dev"],
            "tensorflow_variants": {name: VARIANTS[name] for name in names},
            "tensorflow_cache_dir": "",
            **more,
        }
        command = [str(Path(sys.executable).with_name("ansible-playbook")), playbook, "-i", "node,"]
        command += ["-e", "@molecule/lab/vars/offline_build.yml", "-e", json.dumps(settings)]
        env = {
            **os.environ,
            "PYTHONPATH": str(ROOT / "molecule"),
            "PYTHONUNBUFFERED": "1",
            "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "1",
        }
        start, task, lines = time.perf_counter(), 0.0, []
        with subprocess.Popen(
            command,
            cwd=ROOT,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as run:
            for line in run.stdout or ():
                lines.append(line)
                task = time.perf_counter() if "Compile the wheel" in line else task
        if run.returncode != 0:
            sys.exit("".join(lines))
        return time.perf_counter() - start, time.perf_counter() - task


def one_round(node: Node, name: str, hand_first: bool) -> None:
    node.play("playbooks/build.yml", name, tensorflow_wait=False)  # provides the tools, and shows the command
    node.play("playbooks/cancel.yml", name)
    key = json.loads((node.lab / "reports/plan.json").read_text())["builds"][0]["key"]
    work = f"{BUILD_DIR}/{key}"
    words = [word for word in shlex.split(node.shell(f"head -1 {work}/build.log"))[1:] if word != "--nobuild"]
    seconds: dict[str, tuple[float, float]] = {}
    for side in ("by hand", "cold") if hand_first else ("cold", "by hand"):
        node.shell(f"rm -rf {work}/bazel {BUILD_DIR}/cache && sync")
        if side == "cold":
            seconds["cold"] = node.play("playbooks/build.yml", name)
            node.shell(f"rm -rf {work}/bazel {STORE}/{key}")
            seconds["output wiped"] = node.play("playbooks/build.yml", name)
        else:
            start = time.perf_counter()
            node.shell(f"cd {work}/source && nsenter --net=/run/island {shlex.join(words)}")
            seconds[side] = (time.perf_counter() - start,) * 2
            node.shell(
                f"cd {work}/source && nsenter --net=/run/island {shlex.join(words[: words.index('build')])} shutdown"
            )
    node.shell(f"rm -rf {work}/bazel")
    stored = node.play("playbooks/build.yml", name)[0]
    print(
        f"{name}: by hand {seconds['by hand'][0]:.0f} s; stored {stored:.1f} s, Bazel started: "
        f"{node.shell(f'test -e {work}/bazel && echo yes || echo no').strip()}"
    )
    for number, part in enumerate(("playbook", "task")):
        cold, wiped = seconds["cold"][number], seconds["output wiped"][number]
        print(
            f"  {part:9} cold {cold:.0f} s, {cold / seconds['by hand'][0]:.3f}x by hand; output wiped {wiped:.0f} s, "
            f"{wiped / cold:.3f}x cold",
            flush=True,
        )


def main(rounds: int) -> None:
    from lab import nodes

    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        node = Node(Path(folder, "lab"))
        nodes.up(node.lab, ["node"], os.getpid())
        try:
            node.play("molecule/source/prepare.yml")
            for number, name in enumerate(["generic", "native"][:rounds]):
                one_round(node, name, hand_first=not number)
            node.play("site.yml", *VARIANTS)
            print(node.shell("/opt/tensorflow/bin/tensorsmith bench --settings tuned --rounds 10"))
        finally:
            nodes.down(node.lab)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2)
