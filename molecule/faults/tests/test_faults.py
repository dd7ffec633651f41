"""Each fault ends with a right wheel, and with no finished compile repeated."""

import json
import os
import re
import signal
import time
from pathlib import Path

import pytest
from held_build import Case, kill_on, kill_playbook, wait_for

SLURM = {"tensorflow_executor": "slurm", "tensorflow_slurm_partition": "work", "tensorflow_slurm_constraint": "lab"}
ISLAND = {"ansible_python_interpreter": "/usr/local/bin/island-python", "tensorflow_bazel_offline": False}


@pytest.fixture(autouse=True)
def no_build_is_left_waiting(lab):
    yield
    for hold in lab.state.glob("shared/*.hold"):
        hold.unlink()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_the_controller_is_killed(lab, how):
    case = Case(lab, f"controller{how}")
    process = case.midway(case.start())
    kill_playbook(process) if how == signal.SIGKILL else os.killpg(process.pid, how)
    process.wait()
    shown = lab.play("playbooks/status.yml").output
    assert re.search(r"builder +\w+ +tflite_runtime 2.14.1 +root +compiling \[#+-+\] \d+/\d+ \dm\d+s spent", shown), (
        shown
    )
    again = case.start()
    assert any("Attached to build" in line for line in again.stdout)
    case.go()
    lab.finish(again)
    case.check()


def test_the_connection_is_cut(lab):
    case = Case(lab, "cut")
    process = case.midway(case.start())
    kill_on(lab, "builder", "^sshd: root")
    time.sleep(2)
    case.go()
    assert "The connection is lost" in lab.finish(process).output
    case.check()


def test_every_process_of_the_node_is_killed(lab):
    case = Case(lab, "reboot")
    process = case.midway(case.start(host="second"))
    kill_on(lab, "second", "")
    case.file.with_suffix(".reached").unlink(missing_ok=True)
    case.midway(process)
    case.go()
    assert "keeps its finished work" in lab.finish(process).output
    case.check("second")


def test_two_admins_start_the_same_build_at_once(lab):
    case = Case(lab, "twice", tensorflow_store="/srv/store")
    case.node.check_output("install -d -m 2775 -g scientist /srv/store && chmod 1777 /shared")
    case.file.touch()
    case.file.chmod(0o666)
    own = {"ansible_user": "scientist", "tensorflow_prefix": "/home/scientist/tf"}
    assert Case(lab, "unprivileged", hold=False, **own).play().changed("builder")  # so that both have their tools
    both = [case.start(), case.start(**own)]
    firsts = [
        next(line for line in each.stdout if " build " in line and "Its log is" in line).split()[1] for each in both
    ]
    case.go()
    for each in both:
        lab.finish(each)
    assert sorted(firsts) == ["Attached", "Started"]
    case.check(store="/srv/store")


def test_a_build_is_left_running_cancelled_and_taken_up_on_a_terminal(lab):
    case = Case(lab, "left")
    run = case.play(playbook="site.yml", tensorflow_wait=False)
    assert "Still compiling on builder" in run.output
    case.midway()
    assert lab.play("playbooks/cancel.yml").changed("builder") == 1
    assert case.node.run("grep -la 'A-serve[r]' /proc/[0-9]*/cmdline").stdout == ""
    assert "cancelled at" in lab.play("playbooks/status.yml").output
    process = case.midway(
        case.start(before=["python3", "-c", "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) and 1)"])
    )
    drawn = ""
    while "builder: compiling [" not in drawn:  # with no newline, so it must have been flushed
        drawn += os.read(process.stdout.fileno(), 9999).decode()
    case.go()
    lab.finish(process)
    assert "\x1b[Kbuilder: compiling [" in drawn
    case.check()


def test_the_compiler_is_killed_for_memory(lab):
    own = re.search(r"(?m)^\d+:memory:(.*)", Path("/proc/self/cgroup").read_text())
    if not own:
        pytest.skip("this machine has no memory cgroup of version 1 to make a limit in")
    group = Path(f"/sys/fs/cgroup/memory{own[1]}/tensorsmith-lab-{os.getpid()}")
    group.mkdir()
    try:
        for name in ("memory.limit_in_bytes", "memory.memsw.limit_in_bytes"):
            if (group / name).exists():
                (group / name).write_text("950M")
        case = Case(lab, "memory", hold=False, ansible_python_interpreter="/usr/local/bin/limited")
        script = f'#!/bin/sh\necho 0 >{group}/cgroup.procs && exec python3 "$@"'
        case.node.check_output("echo %s >/usr/local/bin/limited && chmod +x /usr/local/bin/limited", script)
        assert "2 jobs were too many, so it goes on with 1" in case.play().output
        assert "oom_kill 0" not in (group / "memory.oom_control").read_text().splitlines()
        case.check()
        record = case.node.file(f"/opt/tensorflow/wheels/{lab.plan()['builds'][0]['key']}/build.json").content
        assert {"--host_jvm_args=-Xmx475m", "--local_ram_resources=950"} <= set(
            json.loads(record)["commands"][0].split()
        )
    finally:
        wait_for(lambda: not (group / "cgroup.procs").read_text())
        group.rmdir()


def test_the_disk_fills_and_is_then_freed(lab):
    case = Case(lab, "disk", tensorflow_build_dir="/mnt/build", tensorflow_store="/mnt/store")
    case.node.check_output("mount -t tmpfs -o size=2200m tmpfs /mnt")
    process = case.midway(case.start())
    case.node.run("cat /dev/zero >/mnt/filler")
    case.go()
    assert "disk-full" in lab.finish(process, succeeds=False).output
    case.node.check_output("rm /mnt/filler")
    case.play()
    case.check(store="/mnt/store")
    case.node.check_output("umount /mnt")


def test_a_compile_error_is_diagnosed_and_not_tried_again(lab):
    run = Case(lab, "error", hold=False).play(succeeds=False)
    assert re.search(r"compile-error: .* Line \d+: <stdin>:1:\d+: error: .undeclared", run.words)
    log = re.search(r"The full log is (\S+)", run.words)[1]
    assert lab.node("builder").file(log).content_string.count("--nobuild") == 1


def test_a_download_is_tried_again_before_anything_is_compiled(lab):
    server = """
import http.server, os
class Flaky(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        good = "tried again" in os.popen("cat /var/tmp/tensorsmith-root/*/build.log").read()
        assert not os.path.exists("/shared/download")
        self.send_response(200 if good else 503); self.end_headers()
http.server.HTTPServer(("127.0.0.1", 8081), Flaky).serve_forever()
"""
    case = Case(lab, "download", hold=False, **ISLAND)
    case.node.check_output("setsid -f island-python -c %s >/dev/null 2>&1", server)
    assert "A download failed, and is tried again" in case.play().output
    case.check()


def test_a_second_builder_gets_its_actions_from_the_remote_cache(lab):
    case = Case(
        lab, "remote", hold=False, tensorflow_remote_cache="http://admin:open-sesame@127.0.0.1:8080/c", **ISLAND
    )
    lab.node("second").check_output("nsenter --net=/run/island nginx >/dev/null 2>&1")
    for host in ("builder", "second"):
        assert "open-sesame" not in case.play("-vvv", host=host).output
        case.check(host)
        assert (
            lab.node(host)
            .run("grep -rl --exclude-dir=install open-sesam[e] /var/tmp /var/log /opt/tensorflow/wheels")
            .stdout
            == ""
        )
    assert "6 remote cache hit" in lab.node("second").check_output("cat /var/tmp/tensorsmith-root/*/build.log")


def test_a_wiped_output_folder_is_refilled_from_the_disk_cache_and_a_stored_key_starts_no_bazel(lab):
    case = Case(lab, "wiped", hold=False)
    case.play()
    key = lab.plan()["builds"][0]["key"]
    case.node.check_output(f"rm -rf /var/tmp/tensorsmith-root/{key} /opt/tensorflow/wheels/{key}")
    case.play()
    case.check()
    case.node.check_output(f"rm -rf /var/tmp/tensorsmith-root/{key}")
    assert case.play().changed("builder") == 0


def test_slurm_refuses_a_bad_request_at_once(lab):
    run = Case(lab, "refused", **SLURM).play(succeeds=False, tensorflow_slurm_partition="none")
    assert "invalid partition" in run.words.lower()


def test_a_slurm_job_is_requeued_loses_its_supervisor_and_hits_its_time_limit(lab):
    case = Case(lab, "slurm", tensorflow_slurm_time="30", **SLURM)
    process = case.midway(case.start())
    job = case.node.check_output("squeue -h -o %i")
    case.node.check_output(f"scontrol requeue {job}")
    wait_for(lambda: case.node.run(f"scontrol update job={job} StartTime=now").succeeded)
    case.midway(process)
    kill_on(lab, "builder", "pyz.supervis[e]")
    assert any("processes are gone" in line for line in process.stdout)
    time.sleep(5)
    assert case.node.check_output("squeue -h -o %i") == job
    case.node.check_output(f"scontrol update job={job} EndTime=now")
    case.midway(process)
    case.go()
    assert f"Slurm job {job} ended as TIMEOUT" in lab.finish(process).output
    case.check()
