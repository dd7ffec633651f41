"""A prefix on real NFS. The tests build on each other, in this order."""

import json

PREFIX = "/apps/tensorflow"
WHICH = f"{PREFIX}/bin/python -c 'import sys; print(sys.prefix.split(\"/\")[-2])'"
# It hides its command line, as Ray's workers do, and imports at its end what it has not yet.
JOB = """
import ctypes, os, time
start, end = map(int, open("/proc/self/stat").read().rpartition(")")[2].split()[45:47])
ctypes.CDLL(None).prctl(4, 0)  # nor may others read its memory map
ctypes.memset(start, 0, end - start)
open("/tmp/running", "w").close()
while not os.path.exists("/tmp/stop"):
    time.sleep(1)
import tflite_runtime.interpreter
print("finished", tflite_runtime.__version__)
"""
WITHOUT_OLD = ("--limit", "vm-head,vm-nolock")


def record(lab, path):
    return json.loads(lab.node("vm-head").check_output(f"cat {PREFIX}/{path}"))


def release(lab, node):
    return lab.node(node, "scientist").check_output(WHICH)


def test_a_trial_has_shown_one_folder_and_whose_locks_reach(lab):
    hosts = record(lab, ".sharing.json")["hosts"]
    assert {name: seen["locks"] for name, seen in hosts.items()} == {
        "vm-head": True,
        "vm-nolock": False,
        "vm-old": True,
    }
    assert release(lab, "vm-head") == release(lab, "vm-nolock") != release(lab, "vm-old")
    assert lab.node("vm-head").check_output("find /apps -name '.tensorsmith-trial*'") == ""


def test_the_read_only_client_has_verified_its_own_class(lab):
    assert lab.node("vm-old", "scientist").run(f"touch {PREFIX}/file").stderr.endswith("Read-only file system\n")
    found = record(lab, f"state/{release(lab, 'vm-old')}/verification.json")
    assert (found["host"], found["passed"]) == ("vm-old", True)
    assert {"dependencies", "libraries", "instructions", "inference"} <= {check["name"] for check in found["checks"]}


def test_a_second_run_changes_nothing_and_needs_no_trial(lab):
    run = lab.play("site.yml")
    assert [run.changed(name) for name in ("vm-head", "vm-nolock", "vm-old")] == [0, 0, 0]
    assert "Look for the trial files" not in run.output and "are not seen by other nodes" in run.words


def test_a_client_sees_a_switch_at_once_and_a_second_admin_can_upgrade(lab):
    lab.node("vm-nolock", "scientist").check_output(f"setsid -f {PREFIX}/bin/python -c %s >/tmp/job.log 2>&1", JOB)
    lab.node("vm-nolock").check_output("timeout 120 sh -c 'until [ -e /tmp/running ]; do sleep 1; done'")
    lab.play("site.yml", "--limit", "vm-head", tensorflow_version="2.13", ansible_user="deputy")
    lab.play("site.yml", *WITHOUT_OLD, tensorflow_version="2.14")
    assert "-2.14.0-" in release(lab, "vm-nolock")
    for version in ("2.13.0", "2.14.0"):
        switch = f"ln -s $(readlink .@{version}) new && mv -T new default"
        lab.node("vm-head", "scientist").check_output(f"cd {PREFIX}/nodes/vm-head && {switch}")
        assert f"-{version}-" in release(lab, "vm-nolock")


def test_the_job_on_the_nolock_client_survives_prune_and_uninstall(lab):
    unasked = lab.play("playbooks/prune.yml", "--limit", "vm-head,vm-old", tensorflow_keep_newest=2)
    assert "a job on vm-nolock may be using it" in unasked.output and "removed tflite" not in unasked.output
    asked = lab.play("playbooks/prune.yml", tensorflow_keep_newest=2)
    assert ": in use" in asked.output and "removed tflite" not in asked.output
    assert "A job is using" in lab.play("playbooks/uninstall.yml", succeeds=False).output
    done = "timeout 120 sh -c 'until grep -E \"finished|Error\" /tmp/job.log; do sleep 1; done'"
    assert lab.node("vm-nolock", "scientist").check_output(f"touch /tmp/stop && {done}") == "finished 2.12.0"


def test_a_file_that_is_open_on_the_pruning_client_is_left_for_the_next_prune(lab):
    client, classes = lab.node("vm-nolock", "scientist"), f"{PREFIX}/nodes"
    old = next(
        name
        for name in client.check_output(f"ls {PREFIX}/releases").split()
        if "-2.12" in name and name != release(lab, "vm-old")
    )
    pid = client.check_output(f"setsid sleep 900 <{PREFIX}/releases/{old}/files.json >/dev/null 2>&1 & echo $!")
    client.check_output(f"mv {classes}/vm-head {classes}/vm-old ~")  # as for nodes that are gone for good
    said = lab.play("playbooks/prune.yml", "--limit", "vm-nolock", tensorflow_keep_newest=2).output
    assert f"removed {old}" in said and "a process here has a file of it open" in said
    client.check_output(f"kill {pid}; mv ~/vm-head ~/vm-old {classes}")
    lab.play("playbooks/prune.yml", "--limit", "vm-head", ansible_user="deputy")
    assert old not in lab.node("vm-head").check_output(f"find {PREFIX}/releases {PREFIX}/state -maxdepth 1 -type d")


def test_uninstall_leaves_nothing(lab):
    lab.play("playbooks/uninstall.yml")
    assert lab.node("vm-head").check_output("ls -A /apps") == ""
