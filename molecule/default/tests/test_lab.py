"""The lab itself."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from lab import nodes


def test_a_node_starts_with_only_sshd_and_python(bare):
    node = bare.node("bare")
    assert [tool for tool in ("gcc", "git", "pip", "uv", "curl", "python3") if node.exists(tool)] == ["python3"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_when_the_test_run_is_interrupted(tmp_path, how):
    with subprocess.Popen(["sleep", "600"], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as owner:
        nodes.up(tmp_path / "lab", ["doomed"], owner=owner.pid)
        ssh = ["ssh", "-n", "-F", tmp_path / "lab/ssh_config", "doomed"]
        namespace = subprocess.check_output(
            [*ssh, "setsid -f sleep 600 >&- 2>&-; readlink /proc/1/ns/pid"], text=True
        ).strip()
        owner.send_signal(how)
    for _ in range(300):
        if not (tmp_path / "lab").exists():
            break
        time.sleep(0.1)
    assert list(tmp_path.iterdir()) == []
    assert str(tmp_path) not in Path("/proc/self/mounts").read_text()
    assert namespace not in {os.path.basename(os.path.realpath(link)) for link in Path("/proc").glob("[0-9]*/ns/pid")}
