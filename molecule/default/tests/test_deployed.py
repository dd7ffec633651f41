"""The two nodes after converge."""

import json

import pytest

NODES = [("node1", "/opt/tensorflow"), ("node2", "/home/scientist/.local/opt/tensorflow")]
THREADS = 'python -c \'import os; print(os.environ["TF_NUM_INTRAOP_THREADS"], os.environ["OMP_NUM_THREADS"])\''


@pytest.mark.parametrize(("name", "prefix"), NODES)
def test_an_ordinary_user_computes_with_tensorflow(lab, name, prefix):
    script = "import tensorflow as tf; print(tf.matmul([[1.0, 2.0]], [[3.0], [4.0]]).numpy().item())"
    command = f". {prefix}/activate && HOME=/dev/shm python -c %s"  # Keras writes its settings to HOME
    assert lab.node(name, "scientist").check_output(command, script) == "11.0"


@pytest.mark.parametrize(("name", "prefix"), NODES)
def test_every_check_ran_and_passed(lab, name, prefix):
    record = json.loads(lab.node(name).check_output(f"cat {prefix}/state/*/verification.json"))
    names = ["dependencies", "libraries", "instructions", "import", "matmul", "convolution", "training"]
    names += ["quantization", "integers", "casts", "half_precision", "reductions", "xla", "kernels"]
    assert {check["name"]: check["passed"] for check in record["checks"]} == dict.fromkeys(names, True)


def test_bytecode_is_precompiled(lab):
    site = "/opt/tensorflow/releases/*/env/lib/python3.11/site-packages"
    assert lab.node("node1").run(f"test -f {site}/tensorflow/python/ops/__pycache__/math_ops.cpython-311.pyc").succeeded


def test_threads_follow_the_cpus_that_the_process_may_use(lab):
    node = lab.node("node1", "scientist")
    first = node.check_output("python3 -c 'import os; print(min(os.sched_getaffinity(0)))'")
    assert node.check_output(f". /opt/tensorflow/activate && taskset -c {first} {THREADS}") == "1 1"
    assert node.check_output(f". /opt/tensorflow/activate && OMP_NUM_THREADS=5 taskset -c {first} {THREADS}") == "1 5"
    assert node.check_output(". /opt/tensorflow/activate && env | grep -c THREADS || true") == "0"


def test_without_root_nothing_outside_the_prefix_was_written(lab):
    found = lab.node("node2").check_output("find / -xdev -user scientist -type f ! -path '*/.local/opt/tensorflow/*'")
    assert {path.rsplit("/", 1)[1] for path in found.split()} <= {".profile", ".bashrc", ".bash_logout"}


def test_check_mode_on_a_finished_node_finds_nothing_to_do(lab):
    run = lab.play("site.yml", "--check", "--diff")
    assert (run.changed("node1"), run.changed("node2")) == (0, 0)
    assert lab.plan()["builds"][0]["pending"] == []


def test_check_mode_sees_a_lost_file_and_a_real_run_restores_it(lab):
    node = lab.node("node1")
    node.check_output("rm /opt/tensorflow/activate")
    assert lab.play("site.yml", "--check").changed("node1") == 1
    assert not node.file("/opt/tensorflow/activate").exists
    run = lab.play("site.yml")
    assert (run.changed("node1"), run.changed("node2")) == (1, 0)
    assert ". /opt/tensorflow/activate" in run.output


def test_saved_surveys_give_the_same_plan_without_the_nodes(lab):
    settings = {"tensorflow_origin": "source", "tensorflow_version": "2.18", **lab.roomy_build_dir("node1")}
    lab.play("playbooks/plan.yml", **settings)
    live = lab.plan()
    offline = {
        "tensorflow_surveys": str(lab.scratch / "reports/surveys"),
        "ansible_ssh_common_args": "-F /no/such/file",
    }
    lab.play("playbooks/plan.yml", **settings, **offline)
    assert lab.plan() == live
    assert "plan and bundle only" in lab.play("site.yml", **settings, **offline, succeeds=False).words


def test_an_unreachable_host_is_named_and_stops_no_other(lab):
    (lab.scratch / "more").write_text("gone\n")  # the lab's ssh_config sends it to a closed loopback port
    run = lab.play("site.yml", "-i", lab.scratch / "more", succeeds=False)
    assert "Verified and live" in run.output
    assert "Not finished: gone" in run.output


def test_doctor_passes_and_notices_a_shadowed_package(lab):
    node = lab.node("node1", "scientist")
    assert "ok     training" in node.check_output(". /opt/tensorflow/activate && tensorsmith doctor")
    done = node.run("touch /dev/shm/numpy.py && PYTHONPATH=/dev/shm /opt/tensorflow/bin/tensorsmith doctor")
    assert done.rc == 1
    assert "BROKEN python path     numpy from /dev/shm/numpy.py" in done.stdout
