"""The official wheel on an aarch64 node."""

import json

PREFIX = "/opt/tensorflow"


def test_each_architecture_is_a_class_and_has_computed_right_answers(lab):
    lab.play("playbooks/plan.yml")
    assert lab.plan()["classes"][0] == {"name": "aarch64-neoverse_n1-debian12-glibc2.36", "hosts": ["arm1"]}
    for name, machine in (("arm1", "aarch64"), ("intel1", "x86_64")):
        user = lab.node(name, "scientist")
        script = "import platform, tflite_runtime.interpreter; print(platform.machine())"
        assert user.check_output(f"{PREFIX}/bin/python -c %s", script) == machine
        record = json.loads(user.check_output(f"cat {PREFIX}/state/*/verification.json"))
        assert record["passed"] and {"instructions", "inference"} <= {check["name"] for check in record["checks"]}


def test_the_command_runs_there(lab):
    user = lab.node("arm1", "scientist")
    assert "ok     inference" in user.check_output(f"{PREFIX}/bin/tensorsmith doctor")
    bound = f"{PREFIX}/bin/tensorsmith run --cpus 0 -- python -c 'import os; print(os.environ[\"OMP_NUM_THREADS\"])'"
    assert user.check_output(bound) == "1"


def test_the_controller_feeds_it_a_conda_python_and_makes_its_packages(lab):
    settings = {"tensorflow_downloads": "controller", "tensorflow_python": "3.10"}
    lab.play("site.yml", "--limit", "arm1", **settings)
    assert lab.node("arm1", "scientist").check_output(f"{PREFIX}/bin/python -V").startswith("Python 3.10")
    lab.play("playbooks/package.yml", "--limit", "arm1", **settings)
    made = sorted(path.name.replace("_", ".").split(".")[-2:] for path in lab.scratch.glob("reports/packages/*"))
    assert made == [["aarch64", "rpm"], ["arm64", "deb"]]
