"""Each worked inventory, planned by the real playbook from its saved surveys."""

import json
import subprocess

from fleet import ROOT


def builds_of(example, tmp_path):
    folder = f"inventories/{example}"
    settings = f"tensorflow_surveys={folder}/surveys tensorflow_report_dir={tmp_path}"
    command = ["ansible-playbook", "playbooks/plan.yml", "-i", f"{folder}/hosts.yml", "-e", settings]
    done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads((tmp_path / "plan.json").read_text())["builds"]


def pick(build, keys):
    return [build[key] for key in keys.split()]


def test_tensorflow_20_on_python_38(tmp_path):
    (build,) = builds_of("tensorflow-2.0-gpu", tmp_path)
    assert pick(build, "version python bazel cuda cudnn tensorrt fixes") == [
        "2.0.0",
        "3.8",
        "0.26.1",
        "10.1",
        "7.6",
        "6.0",
        ["ruy-avx512", "zlib-moved", "python38"],
    ]
    assert {
        "--copt=-march=core-avx2",
        "--local_ram_resources=4096",
        "--action_env=CC=/apps/gcc/7.4/bin/gcc",
        "--action_env=TF_CUDA_COMPUTE_CAPABILITIES=7.0",
    } <= set(build["command"])


def test_a_capability_30_workstation_with_and_without_its_gpu(tmp_path):
    assert [
        pick(build, "variant cuda capabilities xla compiler") for build in builds_of("old-workstation", tmp_path)
    ] == [
        ["gpu", "10.1", ["3.0"], False, "GCC 7.5.0"],
        ["cpu", None, [], True, "GCC 7.5.0"],
    ]


def test_a_mixed_cluster(tmp_path):
    assert [pick(build, "hosts march cuda builder") for build in builds_of("mixed-cluster", tmp_path)] == [
        [["xeon01", "xeon02"], "icelake", None, "build01"],
        [["epyc01", "epyc02"], "zen4", None, "build01"],
        [["gpu01"], "sapphirerapids", "12.5", "build01"],
    ]


def test_a_stock_baseline_beside_three_builds_in_containers(tmp_path):
    builds = builds_of("stock-and-containers", tmp_path)
    assert [[*pick(build, "variant xla cuda"), "--config=mkl" in build["command"]] for build in builds] == [
        ["stock", None, None, False],
        ["mkl", False, None, True],
        ["xla", True, None, False],
        ["gpu", True, "12.5", True],
    ]
    assert [build["container"] and build["container"]["image"] for build in builds] == [None, *["rockylinux:9"] * 3]
    assert len({build["key"] for build in builds}) == 4


def test_a_precompiled_build_reproduced_with_clang(tmp_path):
    (build,) = builds_of("precompiled", tmp_path)
    assert pick(build, "python march xla") == ["3.11", "haswell", False]
    assert build["compiler"].startswith("Clang")
    assert "--copt=-O3" in build["command"]
