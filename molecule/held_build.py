"""Builds of the stand-in tree in faults/tree, which wait midway for a test to do something to them."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path


class Case:
    """One build of the stand-in tree. Until `go`, its last two compiles wait."""

    def __init__(self, lab, name, hold=True, **settings):
        self.lab, self.name, self.node = lab, name, lab.node("builder")
        self.settings = {"tensorflow_bazel_flags": [f"--define=case={name}"], **settings}
        self.file = lab.state / "shared" / name
        if hold:
            self.file.with_suffix(".hold").touch()

    def start(self, *options, host="builder", playbook="playbooks/build.yml", before=(), **more):
        return self.lab.start(
            playbook,
            "--limit",
            host,
            *options,
            before=["timeout", "--foreground", "900", *before],
            **self.settings | more,
        )

    def play(self, *options, succeeds=True, **more):
        return self.lab.finish(self.start(*options, **more), succeeds)

    def midway(self, process=None):
        def reached():
            assert not process or process.poll() is None, process.communicate()[0]
            return self.file.with_suffix(".reached").exists()

        wait_for(reached)
        time.sleep(1.5)  # for the progress to be written
        self.file.with_suffix(".reached").unlink()
        return process

    def go(self):
        self.file.with_suffix(".hold").unlink()

    def check(self, host="builder", store="/opt/tensorflow/wheels"):
        wheel = f"{store}/{self.lab.plan()['builds'][0]['key']}/*.whl"
        assert self.lab.node(host).run(f"python3 -m zipfile -e {wheel} . && chmod +x sum && ./sum").rc == 63
        assert sorted(self.file.read_text().split()) == list("012345")


def wait_for(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def kill_playbook(process):
    """With its workers. Each has a session of its own, and one that lived on would restart a build that is killed."""
    process.send_signal(signal.SIGSTOP)
    listings = Path(f"/proc/{process.pid}/task").glob("*/children")
    for pid in [*(int(word) for listing in listings for word in listing.read_text().split()), process.pid]:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
    process.wait()


def kill_on(lab, host, pattern):
    """A node has its own process namespace, so this reaches only what the test started there."""
    pids = f"$(grep -laE {shlex.quote(pattern)} /proc/[0-9]*/cmdline | cut -d/ -f3)" if pattern else "-1"
    subprocess.run(["ssh", "-n", "-F", lab.state / "ssh_config", host, f"kill -9 {pids}"], capture_output=True)
