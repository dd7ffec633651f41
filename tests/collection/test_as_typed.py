"""One cluster's settings as different people would type them, planned by the real playbook."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from fleet import ROOT

SURVEY = (ROOT / "inventories/mixed-cluster/surveys/gpu01.json").read_text()
PATCH = "--- /dev/null\n+++ b/site.txt\n@@ -0,0 +1 @@\n+ours\n"
CLEAN = {
    "version": "2.20.0",
    "python": "3.11",
    "compiler": "clang",
    "accept_nvidia_licenses": True,
    "xla": False,
    "cuda_capabilities": ["8.0", "9.0"],
    "bazel_memory": 4096,
    "prefix": "/opt/tensorflow",
    "bazel_flags": ["--config=nogcp", "--keep_going"],
    "pip_packages": ["scipy", "pandas"],
    "patches": ["{{ inventory_dir }}/site.patch"],
    "variants": {"own": {}, "stock": {"origin": "pypi", "patches": []}},
}
HOST = "[tensorflow]\ngpu01\n"
VARS_SECTION = """
[all:vars]
tensorflow_version = v2.20.0   # the course uses it
tensorflow_python="3.11" ; not 3.12
tensorflow_compiler=Clang # it's the tested one
tensorflow_accept_nvidia_licenses=yes ; legal agreed
tensorflow_xla=off
tensorflow_cuda_capabilities=8.0,9.0
tensorflow_bazel_memory=4 GiB
tensorflow_prefix=/opt/tensorflow/ # shared
tensorflow_march=
tensorflow_bazel_jobs= # later
tensorflow_bazel_flags=--config=nogcp --keep_going # no cloud
tensorflow_pip_packages=[scipy, pandas]
tensorflow_patches={{ inventory_dir }}/site.patch ; ours
tensorflow_variants={own: {}, stock: {origin: pypi, patches: []}} # a baseline
"""
HOST_LINE = (
    "[tensorflow]\ngpu01 tensorflow_version=2.20.0 tensorflow_python=3.11 tensorflow_compiler=CLANG"
    " tensorflow_accept_nvidia_licenses=True tensorflow_xla=0 tensorflow_cuda_capabilities=sm_80,sm_90"
    " tensorflow_bazel_memory=4G tensorflow_bazel_flags='--config=nogcp --keep_going' tensorflow_march="
    " tensorflow_pip_packages=scipy,pandas tensorflow_patches='{{ inventory_dir }}/site.patch'"
    """ tensorflow_variants="{'own': None, 'stock': {'origin': 'PyPI', 'patches': []}}" # the only one\n"""
)
GROUP_VARS = """\ufeff---
tensorflow_version: " v2.20.0 "
tensorflow_python: "'3.11'"
tensorflow_compiler: Clang
tensorflow_accept_nvidia_licenses: "true"
tensorflow_xla: no
tensorflow_cuda_capabilities: [9.0, sm_80]
tensorflow_bazel_memory: 4gb
tensorflow_march:
tensorflow_bazel_flags: |
  --config=nogcp  # no cloud
  --keep_going
tensorflow_pip_packages: scipy pandas
tensorflow_patches: "{{ inventory_dir }}/site.patch"
tensorflow_variants:
  own:
  stock: {origin: pypi, patches: }
"""
PAIRS = (
    "tensorflow_version=2.20 tensorflow_python=3.11 tensorflow_compiler=clang tensorflow_accept_nvidia_licenses=on"
    " tensorflow_xla=False tensorflow_cuda_capabilities=[8.0,9.0] tensorflow_bazel_memory='4 GiB' tensorflow_march="
    """ tensorflow_bazel_flags="['--config=nogcp', '--keep_going']" tensorflow_pip_packages='[scipy, pandas]'"""
    " tensorflow_patches={{inventory_dir}}/site.patch tensorflow_variants='{own: , stock: {origin: pypi, patches: []}}'"
)
AS_JSON = json.dumps({f"tensorflow_{name}": value for name, value in CLEAN.items()})


def planned(folder, files, *extra, windows=False):
    """plan.json. The first of `files` is the inventory."""
    mark = "\ufeff" if windows else ""
    for name, text in {**files, "site.patch": mark + PATCH, "surveys/gpu01.json": mark + SURVEY}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="\r\n" if windows else "\n")
    places = json.dumps({"tensorflow_surveys": f"{folder}/surveys/", "tensorflow_report_dir": str(folder)})
    program = Path(sys.executable).with_name("ansible-playbook")
    command = [program, "playbooks/plan.yml", "-i", folder / next(iter(files)), "-e", places, *extra]
    done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (folder / "plan.json").exists(), done.stdout + done.stderr
    return json.loads((folder / "plan.json").read_text())


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    inventory = f"tensorflow:\n  hosts:\n    gpu01:\n  vars: {AS_JSON}\n"
    plan = planned(tmp_path_factory.mktemp("clean"), {"hosts.yml": inventory})
    assert (plan["problems"], [build["variant"] for build in plan["builds"]]) == ([], ["own", "stock"])
    return plan


@pytest.mark.parametrize(
    ("files", "extra"),
    [
        pytest.param({"hosts": "\ufeff# Ours\n" + HOST + VARS_SECTION}, [], id="vars section"),
        pytest.param({"hosts": HOST_LINE}, [], id="host line"),
        pytest.param(
            {"hosts.yml": "\ufefftensorflow:\n  hosts:\n    gpu01:\n", "group_vars/all.yml": GROUP_VARS},
            [],
            id="group_vars",
        ),
        pytest.param({"hosts": HOST}, ["-e", PAIRS], id="-e pairs"),
        pytest.param({"hosts": HOST}, ["-e", AS_JSON], id="-e JSON"),
    ],
)
def test_the_plan_is_that_of_the_clean_form(clean, tmp_path, files, extra):
    assert planned(tmp_path, files, *extra, windows=True) == clean


def test_what_ansible_has_lost_is_named(tmp_path):
    inventory = '[tensorflow]\ngpu01 tensorflow_version="2.20"\n'
    plan = planned(tmp_path, {"hosts": inventory}, "-e", "tensorflow_cuda_capabilities=8.0, 9.0")
    said = " ".join(f"{each['problem']} {each['remedy']}" for each in plan["problems"])
    assert "An INI host line needs two pairs" in said
    assert "Ansible cut it off" in said
