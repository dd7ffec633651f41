"""Jobs on two NUMA nodes and under a quota. Then a build through a logout and a reboot."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from held_build import wait_for
from lab.programs import official_bazel

ROOT = Path(__file__).parents[3]
RUN = "/opt/tensorflow/bin/tensorsmith run"
SHOW = r"""
import json, os
policy, threads = open("/proc/self/numa_maps").readline().split()[1], int(os.environ["OMP_NUM_THREADS"])
os.write(1, json.dumps([sorted(os.sched_getaffinity(0)), policy, threads]).encode() + b"\n")
"""
FIRST, SECOND = [0, 1, 2, 3], [4, 5, 6, 7]


@pytest.mark.parametrize(
    ("limit", "options", "copies"),
    [
        ("CPUWeight=100", "", [[FIRST + SECOND, "default", 4]]),
        ("CPUWeight=100", "--instances numa", [[FIRST, "bind:0", 2], [SECOND, "bind:1", 2]]),
        ("CPUWeight=100", "--numa-node 1", [[SECOND, "bind:1", 2]]),
        ("CPUQuota=200%", "", [[FIRST + SECOND, "default", 2]]),
        ("CPUQuota=200%", "--instances numa", [[FIRST, "bind:0", 1], [SECOND, "bind:1", 1]]),
        ("CPUQuota=200%", "--instances 2", [[FIRST, "bind:0", 1], [SECOND, "bind:1", 1]]),
        ("AllowedCPUs=4-7", "--instances 2", [[[4, 5], "bind:1", 1], [[6, 7], "bind:1", 1]]),
    ],
)
def test_each_copy_gets_its_cores_its_memory_and_its_share(lab, limit, options, copies):
    command = f"systemd-run --quiet --scope --property=%s {RUN} {options} -- python -c %s"
    assert sorted(map(json.loads, lab.node("vm-numa").check_output(command, limit, SHOW).splitlines())) == copies


def test_a_build_that_sudo_started_survives_a_logout_and_goes_on_after_a_reboot(lab):
    """The tree is the small stand-in, and Bazel and GCC are real."""
    node, tree = lab.node("vm-numa"), lab.scratch / "tree"
    shutil.copytree(ROOT / "molecule/faults/tree", tree)
    (tree / ".bazelversion").write_text("0.29.0\n")
    # Under emulation, Java can crash with its optimising compiler, and its threads spin on CPUs that are not there.
    with (tree / ".bazelrc").open("a") as rc:
        rc.write("startup --host_jvm_args=-XX:TieredStopAtLevel=1 --host_jvm_args=-XX:ActiveProcessorCount=2\n")
    shutil.copy(official_bazel("0.29.0"), lab.scratch / "bazel")
    send = ["scp", "-qrpF", lab.state / "ssh_config", tree, lab.scratch / "bazel", "scientist@vm-numa:/shared"]
    subprocess.run(send, check=True)
    node.check_output("ln -s python3 /usr/bin/python && chmod 755 /shared/bazel && touch /shared/reboot.hold && sync")
    arguments = {
        "source": "/shared/tree",
        "bazel": "/shared/bazel",
        "python": "/usr/bin/python3",
        "options": {"package": "tflite_runtime", "bazel_flags": ["--define=case=reboot"]},
    }
    job = {**arguments, "store": "/shared/store", "cache_dir": "/shared/cache", "jobs": 2}

    def start(*tasks):
        play = {"hosts": "all", "gather_facts": False, "become": True, "become_user": "scientist", "tasks": list(tasks)}
        (lab.scratch / "build.yml").write_text(yaml.safe_dump([play]))
        return lab.start(lab.scratch / "build.yml", ansible_user="admin", ansible_pipelining=True)

    configure = {"tensorsmith.hpc.tensorflow_configure": arguments}
    began = lab.finish(start(configure, {"tensorsmith.hpc.tensorflow_build": {**job, "wait": False}}))
    assert "enable-linger" not in began.output
    node.check_output("loginctl terminate-user admin")
    wait_for(lambda: node.file("/shared/reboot.reached").exists, 1800)

    waiting, boot = start({"tensorsmith.hpc.tensorflow_build": job}), "cat /proc/sys/kernel/random/boot_id"
    assert "Attached to" in next(line for line in iter(waiting.stdout.readline, "") if "Its log is" in line)
    before = node.check_output(boot)
    node.check_output("echo 'r /shared/reboot.hold' >/etc/tmpfiles.d/go.conf")
    node.check_output("systemd-run --on-active=1 systemctl reboot")
    assert "keeps its finished work" in lab.finish(waiting).output
    assert node.check_output(boot) != before
    assert node.run("python3 -m zipfile -e /shared/store/*/*.whl . && chmod +x sum && ./sum").rc == 63
    assert sorted(node.check_output("cat /shared/reboot").split()) == list("012345")
