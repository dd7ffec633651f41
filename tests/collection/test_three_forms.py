"""One tree is a checkout, a collection and a pip package. Each form must plan for this machine."""

import json
import os
import subprocess
import sys
import tomllib
import zipfile

import pytest
from fleet import ROOT

INVENTORY = f"localhost ansible_connection=local ansible_python_interpreter={sys.executable} tensorflow_origin=pypi\n"


def run(*command, cwd=None, succeeds=True, **variables):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH" and not name.startswith("ANSIBLE")}
    done = subprocess.run(
        command, cwd=cwd, env=env | variables, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout


def check_plans(tmp_path, playbook, cwd=None, **variables):
    (tmp_path / "hosts").write_text(INVENTORY)
    settings = f"tensorflow_report_dir={tmp_path}/reports tensorflow_prefix={tmp_path}/prefix"
    output = run("ansible-playbook", playbook, "-i", tmp_path / "hosts", "-e", settings, cwd=cwd, **variables)
    plan = json.loads((tmp_path / "reports/plan.json").read_text())
    assert plan["builds"][0]["pending"] == ["localhost"]
    assert plan["classes"][0]["name"] in output
    assert not (tmp_path / "prefix").exists()


def test_as_a_checkout(tmp_path):
    check_plans(tmp_path, "playbooks/plan.yml", cwd=ROOT)


def test_as_a_pip_package(tmp_path):
    run("uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("tensorsmith-*.whl")
    assert {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name} == {
        "ansible_collections"
    }
    run(
        "uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", tmp_path / "site", wheel
    )
    check_plans(tmp_path, "tensorsmith.hpc.plan", PYTHONPATH=str(tmp_path / "site"))


@pytest.fixture(scope="module")
def galaxy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("galaxy")
    run("ansible-galaxy", "collection", "build", "--output-path", folder, ROOT, cwd=folder)
    run(
        "ansible-galaxy",
        "collection",
        "install",
        "--offline",
        "-p",
        folder / "installed",
        next(folder.glob("*.tar.gz")),
        cwd=folder,
    )
    return str(folder / "installed")


def test_as_a_collection(tmp_path, galaxy):
    check_plans(tmp_path, "tensorsmith.hpc.plan", ANSIBLE_COLLECTIONS_PATH=galaxy)


def test_a_collection_without_its_libraries_prints_the_pip_line(tmp_path, galaxy):
    (tmp_path / "hosts").write_text(INVENTORY)
    (tmp_path / "archspec.py").write_text("raise ModuleNotFoundError(name='archspec')")  # as if it were not installed
    paths = {"ANSIBLE_COLLECTIONS_PATH": galaxy, "PYTHONPATH": str(tmp_path)}
    output = run("ansible-playbook", "tensorsmith.hpc.plan", "-i", "hosts", succeeds=False, **paths)
    assert f"pip install -r {galaxy}/ansible_collections/tensorsmith/hpc/requirements.txt" in output


def test_pip_and_galaxy_users_get_the_same_libraries():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    with_ansible = ("ansible-core", "Jinja2", "PyYAML")
    assert (ROOT / "requirements.txt").read_text().splitlines() == [
        line for line in declared if not line.startswith(with_ansible)
    ]


def test_the_example_playbook_checks_out_on_this_machine(tmp_path):
    (tmp_path / "hosts").write_text(INVENTORY)
    assert "failed=0" in run(
        "ansible-playbook", "inventories/own_playbook.yml", "--check", "-i", tmp_path / "hosts", cwd=ROOT
    )
