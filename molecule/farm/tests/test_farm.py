"""The real tflite_runtime is compiled on the farm. The faults meet the small stand-in tree of the scenario `faults`."""

import json
import time

import pytest
from conftest import ROOT
from held_build import Case, kill_on, wait_for

REAL_TREE = ("-e", "@molecule/lab/vars/offline_build.yml")
WORKERS = ("worker1", "worker2")
COUNT_JOBS = "select count(*) from jobs where worker_name like '%{}%' and stage = {}"
FIRST = {"tensorflow_bazel_flags": ["--define=case=first"], "tensorflow_bazel_offline": True}
RUNNING, DONE = 3, 4


@pytest.fixture(scope="module")
def on_farm(lab):
    """The builder first gets its tools. From then on it is on the lab's network, and reaches only the farm."""
    lab.play("playbooks/build.yml", *REAL_TREE, tensorflow_wait=False)
    lab.play("playbooks/cancel.yml", *REAL_TREE)
    lab.node("builder").check_output("rm -rf /var/tmp/tensorsmith-root/cache /var/tmp/tensorsmith-root/*/build.log")
    return {
        "ansible_python_interpreter": "/usr/local/bin/island-python",
        "tensorflow_bazel_offline": False,
        "tensorflow_cache_dir": "",
        "tensorflow_remote_executor": "grpcs://admin:open-sesame@127.0.0.1:50051/lab",
        "tensorflow_remote_certificate": str(lab.state / "client.crt"),
        "tensorflow_remote_key": str(lab.state / "client.key"),
        "tensorflow_remote_jobs": 8,
        "tensorflow_ca_bundle": str(lab.state / "ca.crt"),
    }


def jobs(lab, worker, stage):
    return int(lab.node("server").check_output("runuser -u postgres -- psql -Atc %s", COUNT_JOBS.format(worker, stage)))


def _is_well_under_way(lab):
    time.sleep(3)
    return jobs(lab, "worker2", DONE) > 20 and jobs(lab, "worker2", RUNNING)


def actions(lab):
    key = lab.plan()["builds"][0]["key"]
    return json.loads(lab.node("builder").file(f"/opt/tensorflow/wheels/{key}/build.json").content)["actions"]


def small_build(lab, name, on_farm, **settings):
    """Returns what the playbook printed. The stand-in tree gets one real C++ compile, which is new for each name."""
    repositories = {each: str(lab.state / "kit/repositories" / each) for each in ("rules_cc", "rules_java")}
    stand_in = {
        "tensorflow_source": str(ROOT / "molecule/faults/tree"),
        "tensorflow_package": "tflite_runtime",
        "tensorflow_bazel_origin": "conda-forge",
        "tensorflow_repository_overrides": repositories,
        "tensorflow_bazel_flags": [f"--define=case={name}", "--define=library=true", f"--copt=-DCASE={name}"],
    }
    # The tree's packages are resolved, and its Python is made, while the builder still reaches the index.
    if not lab.node("builder").file("/shared/first").exists:
        Case(lab, "first", hold=False, **stand_in | FIRST).play()
    case = Case(lab, name, hold=False, **stand_in | on_farm | settings)
    run = case.play()
    case.check()
    return run.words


def test_the_real_tree_is_compiled_on_two_workers_and_one_is_lost_on_the_way(lab, on_farm):
    for worker in WORKERS:
        lab.node(worker).check_output("start-worker")
    # BuildGrid drops some uploads when they come over many connections.
    flags = ["--define=tflite_with_xnnpack=false", "--per_file_copt=.*@-O1", "--remote_max_connections=1"]
    settings = {**on_farm, "tensorflow_bazel_flags": flags}
    process = lab.start("playbooks/build.yml", *REAL_TREE, "-v", **settings)
    wait_for(lambda: process.poll() is not None or _is_well_under_way(lab))
    assert b"open-sesame" not in lab.node("builder").run("cat /proc/[0-9]*/cmdline").stdout_bytes
    kill_on(lab, "worker2", "buildbo[x]|cc1plu[s]")
    run = lab.finish(process)

    counted = actions(lab)
    assert counted["remote_problem"] == ""
    assert counted["remote"] > 5 * counted["local"], counted
    assert jobs(lab, "worker1", DONE) > jobs(lab, "worker2", DONE) > 20
    assert f"{counted['remote']} ran on the remote executor" in run.words

    key_line = (lab.state / "client.key").read_text().splitlines()[-3]
    assert "open-sesame" not in run.output and "PRIVATE KEY" not in run.output and key_line not in run.output
    search = "grep -rlE --exclude-dir=install --exclude-dir=source 'open-sesam[e]|^-----BEGIN (RSA )?PRIVATE'"
    assert lab.node("builder").run(f"{search} /var/tmp /var/log /opt/tensorflow/wheels").stdout == ""

    installing = {**settings, "ansible_python_interpreter": "/usr/bin/python3"}
    assert "Verified and live" in lab.play("site.yml", *REAL_TREE, **installing).output
    lab.play("playbooks/report.yml", *REAL_TREE, **installing)
    assert f"{counted['remote']} ran on the remote executor" in (lab.scratch / "reports/report.html").read_text()


def test_objects_from_a_worker_with_another_compiler_are_not_used(lab, on_farm):
    worker = lab.node("worker1")
    worker.check_output("DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install g++-11")
    worker.check_output("ln -sf x86_64-linux-gnu-gcc-11 /usr/bin/x86_64-linux-gnu-gcc-12")
    words = small_build(lab, "foreign", on_farm)
    assert "were made by GCC 11" in words and "on the builder alone" in words
    key = lab.plan()["builds"][0]["key"]
    compilers = lab.node("builder").check_output(
        f"readelf -p .comment $(find /var/tmp/tensorsmith-root/{key}/source/bazel-out/ -name 'library*.o')"
    )
    assert ") 12." in compilers and ") 11." not in compilers


def test_the_builder_takes_over_from_a_farm_with_no_worker_left(lab, on_farm):
    kill_on(lab, "worker1", "buildbo[x]")
    words = small_build(lab, "stalled", on_farm, tensorflow_remote_patience=10)
    assert "finished nothing within tensorflow_remote_patience" in words
    assert actions(lab)["remote"] == 0


def test_the_builder_takes_over_from_a_server_that_has_gone(lab, on_farm):
    kill_on(lab, "server", "buildgri[d]")
    words = small_build(lab, "gone", on_farm)
    assert "is tried again" in words and "or cannot be reached. The build goes on, on the builder alone." in words
    assert "cannot be reached" in actions(lab)["remote_problem"]
