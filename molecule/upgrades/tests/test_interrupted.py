"""Installs that are killed or run out of disk, and roll-outs that meet a bad node. The wheel is the small one."""

import itertools

LITE = {"tensorflow_origin": "pypi", "tensorflow_package": "tflite_runtime"}
OLD, NEW = {**LITE, "tensorflow_version": "2.13"}, {**LITE, "tensorflow_version": "2.14"}
VERSION = "/opt/tensorflow/bin/python -c 'import tflite_runtime.interpreter; print(tflite_runtime.__version__)'"
WATCH = f"until [ -e /tmp/stop ]; do {VERSION} || echo broken; sleep 1; done; touch /tmp/stopped"
# An injected fault. In every module, it kills the whole process group before the first rename under the prefix that
# it has not killed before, so each run gets one step further. Every change that users can see is such a rename.
KILLER = """
import os, re, sys
def kill(event, arguments):
    if event == "os.rename" and (dest := os.fspath(arguments[1])).startswith("/opt/tensorflow/"):
        stage = re.sub(r"(/profiles|/site-packages|/modules|/.runs|/.only)/.*", r"\\1/", dest)
        with open("/root/killed", "a+") as seen:
            seen.seek(0)
            if stage in seen.read().split():
                return
            print(stage, file=seen)
        os.killpg(0, 9)
sys.addaudithook(kill)
"""


def test_an_install_that_is_killed_at_each_stage_leaves_a_working_runtime_and_is_finished_later(bare):
    bare.play("site.yml", **OLD)
    node, user = bare.node("bare"), bare.node("bare", "scientist")
    node.check_output(
        "printf %%s %s >/etc/python3.11/sitecustomize.py",
        f"import os\nif not os.getuid():\n    exec({KILLER!r}, {{}})\n",
    )
    user.check_output("setsid -f sh -c %s >/tmp/seen 2>&1", WATCH)
    for _ in range(45):
        process = bare.start("site.yml", **NEW)
        process.communicate()
        if process.returncode == 0:
            break
    user.check_output("sleep 3; touch /tmp/stop; until [ -e /tmp/stopped ]; do sleep 0.1; done")
    assert [seen for seen, _run in itertools.groupby(user.file("/tmp/seen").content_string.split())] == [
        "2.13.0",
        "2.14.0",
    ]
    killed = node.file("/root/killed").content_string
    for stage in (
        "/manifest.json",
        "/releases/tflite",
        "/profiles",
        "/verification.json",
        "/journal.jsonl",
        "/default\n",
        "/modules/",
    ):
        assert stage in killed
    node.check_output(": >/etc/python3.11/sitecustomize.py")
    assert bare.play("site.yml", **NEW).changed("bare") == 0
    bare.play("playbooks/rollback.yml")
    assert user.check_output(VERSION) == "2.13.0"


def test_a_disk_that_fills_in_mid_install_is_named_and_harms_nothing(bare):
    node = bare.node("bare")
    node.check_output("mount -t tmpfs -o size=2g tmpfs /opt")
    bare.play("site.yml", **OLD)
    # The room goes once the plan has found enough of it.
    wait = "until ls -d /opt/tensorflow/releases/.*.partial; do sleep 0.01; done"
    size = "$(($(df --output=used /opt | tail -1) + 5000))k"
    fill = f"{wait}; until mount -o remount,size={size} /opt; do :; done"
    node.check_output("setsid -f sh -c %s >/dev/null 2>&1", fill)
    assert "The disk or the quota is full" in bare.play("site.yml", succeeds=False, **NEW).words
    assert node.check_output(VERSION) == "2.13.0"
    node.check_output("mount -o remount,size=2g /opt")
    bare.play("site.yml", **NEW)
    assert node.check_output(VERSION) == "2.14.0"


def test_a_canary_or_a_batch_that_fails_stops_the_rest(new_lab):
    lab, names = new_lab("n1", "n2", "n3", "n4"), ("n1", "n2", "n3", "n4")

    def versions():
        return [lab.node(name).check_output(VERSION)[2:4] for name in names]

    assert lab.play("site.yml", **OLD).output.count("Fetching the packages of") == 1
    assert lab.node("n4").run("ls -d /opt/tensorflow/cache/uv/simple-*").failed  # it has asked no index
    lab.node("n3").check_output("mv /usr/lib/x86_64-linux-gnu/libstdc++.so.6 /root")
    lab.play("site.yml", succeeds=False, **NEW, tensorflow_canary="n3")
    assert [lab.node(name).check_output("ls /opt/tensorflow/releases | wc -l") for name in names] == ["1"] * 4
    run = lab.play("site.yml", succeeds=False, **NEW, tensorflow_canary="n4,n3", tensorflow_batch=1)
    assert "The roll-out stopped, as n3 failed" in run.words
    lab.node("n3").check_output("mv /root/libstdc++.so.6 /usr/lib/x86_64-linux-gnu")
    assert versions() == ["13", "13", "13", "14"]

    (lab.scratch / "closed").write_text("n2 ansible_port=1\n")  # a closed loopback port
    assert (
        "Not finished: n2"
        in lab.play("site.yml", "-i", lab.scratch / "closed", succeeds=False, **NEW, tensorflow_batch="50%").output
    )
    assert versions() == ["14", "13", "14", "14"]
    lab.play("site.yml", **NEW)
    lab.play("playbooks/rollback.yml")  # all four, though they switched in three runs
    assert versions() == ["13"] * 4
