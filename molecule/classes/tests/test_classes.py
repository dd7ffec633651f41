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


def test_one_builder_compiled_the_common_part_once_and_the_newer_class_verified_its_own_wheel(lab):
    node = lab.node("new1")
    paths = node.check_output(f"ls {PREFIX}/wheels/.builds/*/status.json").split()
    first, second = sorted((json.loads(node.file(path).content) for path in paths), key=lambda each: each["started"])
    assert (first["host"], second["host"]) == ("old1", "old1")
    actions = json.loads(node.file(f"{PREFIX}/wheels/{second['key']}/build.json").content)["actions"]
    assert actions["cached"] > 30
    verification = node.file(f"{PREFIX}/state/{manifest(lab, 'new1')['name']}/verification.json")
    assert json.loads(verification.content)["host"] == "new1"


def test_another_user_with_another_build_folder_and_one_changed_pin_compiles_nothing(lab):
    """All that differs here has once been, or could be, in the keys of Bazel's actions."""
    builder = lab.node("old1")
    builder.check_output(
        "cache=$(ls -d /var/cache/bazel/root /var/tmp/tensorsmith-root/cache 2>/dev/null | head -1)"
        " && cp -r $cache /srv/cache && chown -R scientist /srv/cache"
        f" && install -d -o scientist /srv/store && chown -R scientist {PREFIX}"
    )
    try:
        lab.play(
            "playbooks/build.yml",
            *("-e", "@molecule/lab/vars/offline_build.yml", "--limit", "old1"),
            ansible_user="scientist",
            tensorflow_prefix=PREFIX,
            tensorflow_store="/srv/store",
            tensorflow_cache_dir="/srv/cache",
            tensorflow_patches=[str(lab.state / "kit/one-pin.patch")],
        )
    finally:
        builder.check_output(f"chown -R root {PREFIX}")
    actions = json.loads(builder.check_output("cat /srv/store/*/build.json"))["actions"]
    assert actions["cached"] > 190 and actions["local"] == 0, actions


def test_a_baseline_folds_the_classes_into_one_that_is_already_built(lab):
    lab.play(
        "playbooks/plan.yml", "-e", "@molecule/lab/vars/offline_build.yml", tensorflow_baseline="x86_64_v2, x86_64_v3"
    )
    (build,) = lab.plan()["builds"]
    assert (build["key"], build["compile"], build["pending"]) == (manifest(lab, "old1")["build_key"], False, ["new1"])
