"""One node through its life. The tests build on each other, in this order."""

import json
import subprocess
from pathlib import Path

from held_build import Case, kill_on, kill_playbook

ROOT = Path(__file__).parents[3]
PREFIX = "/opt/tensorflow"
LITE = {"tensorflow_origin": "pypi", "tensorflow_package": "tflite_runtime"}
OLD, NEW = {**LITE, "tensorflow_version": "2.13"}, {**LITE, "tensorflow_version": "2.14"}
WHICH = f"{PREFIX}/bin/python -c 'import sys, tflite_runtime.interpreter; print(sys.prefix.split(\"/\")[-2])'"


def live(lab):
    return lab.node("builder", "scientist").check_output(WHICH)


def stand_in_tree(lab):
    kit = {name: str(lab.state / "kit/repositories" / name) for name in ("rules_cc", "rules_java")}
    return {
        "tensorflow_source": str(ROOT / "molecule/faults/tree"),
        "tensorflow_package": "tflite_runtime",
        "tensorflow_compiler": "gcc",
        "tensorflow_bazel_origin": "conda-forge",
        "tensorflow_bazel_jobs": 2,
        "tensorflow_bazel_offline": True,
        "tensorflow_repository_overrides": kit,
    }


def test_plan_then_site_then_deploy_of_an_upgrade(lab):
    lab.play("playbooks/plan.yml", **OLD)
    assert lab.plan()["builds"][0]["pending"] == ["builder"] and not lab.node("builder").file(PREFIX).exists
    lab.play("playbooks/site.yml", **OLD)
    assert "-2.13.0-" in live(lab)
    lab.play("playbooks/deploy.yml", **NEW)
    assert "-2.14.0-" in live(lab)
    lab.play("playbooks/update.yml", **NEW)
    assert not lab.plan()["would_change"]  # The index has nothing newer.


def test_a_command_of_another_version_is_replaced_and_nothing_else(lab):
    node = lab.node("builder")
    node.check_output(f"mv {PREFIX}/tools/command-* {PREFIX}/tools/command-{'0' * 12}")
    node.check_output(f"sed -i 's/^# Version .*/# Version {'0' * 64}/' {PREFIX}/bin/tensorsmith")
    run = lab.play("playbooks/site.yml", **NEW)
    assert (run.changed("builder"), lab.plan()["builds"][0]["pending"]) == (1, [])
    assert "ok     inference" in node.check_output(f"{PREFIX}/bin/tensorsmith doctor")
    assert "argcomplete" in node.check_output(f"{PREFIX}/bin/tensorsmith completion bash")


def test_verify_and_audit_find_damage_and_repair_mends_it(lab):
    damaged = live(lab)
    assert lab.play("playbooks/verify.yml", **NEW).changed("builder") == 0
    numpy = f"{PREFIX}/releases/{damaged}/env/lib/*/*/numpy"
    lab.node("builder").check_output(
        f"cd {numpy} && echo 'raise OSError' >>__init__.py && rm core/_multiarray_umath*.so"
    )
    assert "does not work on this node" in lab.play("playbooks/verify.yml", succeeds=False, **NEW).words
    assert "numpy/__init__.py" in lab.play("playbooks/audit.yml", succeeds=False, **NEW).output
    lab.play("playbooks/repair.yml", **NEW)
    assert live(lab) == f"{damaged}-r2"


def test_tune_and_benchmark_reach_the_report(lab):
    lab.play("playbooks/tune.yml", **NEW, tensorflow_tune_arguments="--budget 15s --force")
    lab.play("playbooks/benchmark.yml", **NEW, tensorflow_benchmark_arguments="--rounds 2 --force")
    (lab.scratch / "reports/report.json").unlink()
    lab.play("playbooks/report.yml", **NEW)
    (node_class,) = json.loads((lab.scratch / "reports/report.json").read_text())["classes"]
    assert node_class["benchmark"]["rows"] and node_class["builds"][0]["tuning"][0]["profile"] == "training"


def test_package_holds_the_live_release(lab):
    lab.play("playbooks/package.yml", **NEW, tensorflow_package_formats="deb")
    (deb,) = lab.scratch.glob("reports/packages/*.deb")
    listing = subprocess.check_output(["dpkg-deb", "--contents", deb], text=True)
    assert f"{PREFIX}/releases/{live(lab)}/manifest.json" in listing


def test_rollback_then_prune(lab):
    repaired = live(lab)
    lab.play("playbooks/rollback.yml", tensorflow_rollback_to="2.13")
    assert "-2.13.0-" in live(lab)
    lab.play("playbooks/prune.yml")
    assert lab.node("builder").check_output(f"ls {PREFIX}/releases").split() == [live(lab), repaired]


def test_a_build_is_cut_off_killed_and_cancelled_and_no_compile_is_repeated(lab):
    case = Case(lab, "resumed", **stand_in_tree(lab))
    kill_playbook(case.midway(case.start()))
    assert "compiling [" in lab.play("playbooks/status.yml").output
    kill_on(lab, "builder", "")
    assert "interrupted" in lab.play("playbooks/status.yml").output
    case.file.with_suffix(".reached").unlink(missing_ok=True)
    case.play(tensorflow_wait=False)
    case.midway()
    assert lab.play("playbooks/cancel.yml").changed("builder") == 1
    case.go()
    case.play(playbook="playbooks/build.yml")
    case.check()


def test_the_roles_build_without_the_planner_and_take_arguments_as_people_type_them(lab):
    settings, case = stand_in_tree(lab), Case(lab, "roles", hold=False)
    roles = {
        "toolchain": {"libcxx": "no"},
        "tensorflow_source": {
            "dest": "~/tree",
            "location": settings["tensorflow_source"],
            "repositories": settings["tensorflow_repository_overrides"],
        },
        "python_env": {"python": 3.11, "source": "{{ tensorflow_source_result.source }}", "package": "tflite_runtime"},
        "bazel": {"source": "{{ tensorflow_source_result.source }}", "origin": "conda-forge"},
        "tensorflow_build": {
            "source": "{{ tensorflow_source_result.source }}",
            "repositories": "{{ tensorflow_source_result.repositories }}",
            "bazel": "{{ bazel_result.bazel }}",
            "python": "{{ python_env_result.python }}",
            "compiler": "{{ toolchain_result.compiler.path }}",
            "path": "{{ toolchain_result.path }}",
            "offline": "yes",
            "jobs": "2",
            "options": {"package": "tflite_runtime", "bazel_flags": "--define=case=roles"},
        },
    }
    tasks = [
        {"import_role": {"name": f"tensorsmith.hpc.{role}"}, "vars": {f"{role}_{key}": own[key] for key in own}}
        for role, own in roles.items()
    ]
    stored = f"tensorflow_build_result.wheel.startswith('{PREFIX}/wheels/')"
    lab.tasks("builder", [*tasks, {"assert": {"that": [stored, "tensorflow_source_result.source == '/root/tree'"]}}])
    assert sorted(case.file.read_text().split()) == list("012345")


def test_uninstall_leaves_no_prefix(lab):
    lab.play("playbooks/uninstall.yml")
    assert not lab.node("builder").file(PREFIX).exists


def test_bootstrap_and_a_bundle_serve_a_node_with_no_python_and_no_network(new_lab):
    lab = new_lab("island")
    node, bundle = lab.node("island"), {"tensorflow_bundle": str(lab.scratch / "bundle.tar")}
    node.check_output("rm /usr/bin/python3*")
    lab.play("playbooks/bootstrap.yml")
    settings = {**NEW, **bundle, "tensorflow_python": "3.11"}
    lab.play("playbooks/bundle.yml", **settings)
    lab.play("playbooks/site.yml", **settings)
    assert "-2.14.0-" in lab.node("island", "scientist").check_output(WHICH)
