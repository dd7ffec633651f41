"""The three nodes after converge."""

import json

PREFIX = "/opt/tensorflow"


def manifest(lab, node):
    script = "import sys, tflite_runtime.interpreter; print(open(sys.prefix + '/../manifest.json').read())"
    return json.loads(
        lab.login(node, f'module use {PREFIX}/modules && module load tensorflow && python -c "{script}"').stdout
    )


def test_each_class_loads_its_own_build_through_lmod_as_an_ordinary_user(lab):
    old1, old2, new1 = (manifest(lab, node) for node in ("old1", "old2", "new1"))
    assert old1 == old2
    assert old1["build_key"] != new1["build_key"]
    assert "-march=x86-64-v3" in old1["build"]["options"]["cpu_flags"]
    assert "-march=x86-64-v3" not in new1["build"]["options"]["cpu_flags"]
    for node in ("old2", "new1"):
        assert (
            "ok     inference"
            in lab.login(node, f"module use {PREFIX}/modules && module load tensorflow && tensorsmith doctor").stdout
        )


def test_two_builders_worked_at_once_and_the_newer_class_verified_its_own_wheel(lab):
    node = lab.node("new1")
    first, second = sorted(
        (
            json.loads(node.file(path).content)
            for path in node.check_output(f"ls {PREFIX}/wheels/.builds/*/status.json").split()
        ),
        key=lambda status: status["started"],
    )
    assert {first["host"], second["host"]} == {"old1", "old2"}
    assert second["started"] < first["started"] + first["seconds"]
    assert (
        json.loads(node.file(f"{PREFIX}/state/{manifest(lab, 'new1')['name']}/verification.json").content)["host"]
        == "new1"
    )


def test_a_baseline_folds_the_classes_into_one_that_is_already_built(lab):
    lab.play(
        "playbooks/plan.yml", "-e", "@molecule/lab/vars/offline_build.yml", tensorflow_baseline="x86_64_v2, x86_64_v3"
    )
    (build,) = lab.plan()["builds"]
    assert (build["key"], build["compile"], build["pending"]) == (manifest(lab, "old1")["build_key"], False, ["new1"])
