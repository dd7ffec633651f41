"""Each test makes its own nodes."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
import rattler
import uv

ROOT = Path(__file__).parents[3]
LITE = {"tensorflow_origin": "pypi", "tensorflow_package": "tflite_runtime"}
IMPORT = "/bin/python -c 'import tflite_runtime.interpreter; print(tflite_runtime.__version__)'"


def conda_python(version, folder):
    async def install():
        specs = [f"python={version}", "python_abi=*=*_cp" + version.replace(".", "") + "m" * (version == "3.6")]
        records = await rattler.solve(
            ["conda-forge"], list(map(rattler.MatchSpec, specs)), virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, folder, cache_dir=folder.with_name("conda-cache"), show_progress=False)

    asyncio.run(install())
    return folder / "bin/python3"


def controller(python, ansible, folder):
    pip = [uv.find_uv_bin(), "pip", "install", "--quiet", "--compile-bytecode", "--python", folder / "bin/python"]
    subprocess.run([uv.find_uv_bin(), "venv", "--quiet", "--python", python, folder], check=True)
    subprocess.run([*pip, ansible, "-r", ROOT / "requirements.txt"], check=True)
    print(subprocess.check_output([*pip[:2], "show", *pip[-2:], "ansible-core"], text=True))
    return folder / "bin/ansible-playbook"


@pytest.mark.parametrize(
    ("ansible", "own", "nodes"), [("ansible-core==2.19.0", "3.11", "3.9"), ("ansible-core", "3.14", "3.14")]
)
def test_a_life_cycle_at_each_end_of_the_supported_range(new_lab, tmp_path, ansible, own, nodes):
    lab = new_lab("one", "two")
    conda_python(nodes, lab.state / "shared/python")
    lab.program = controller(conda_python(own, tmp_path / "python"), ansible, tmp_path / "venv")
    settings = {**LITE, "ansible_python_interpreter": "/shared/python/bin/python3", "tensorflow_prefix": "/shared/tf"}
    lab.play("site.yml", **settings, tensorflow_version="2.13", tensorflow_batch=1)
    run = lab.play("site.yml", **settings)
    assert "DEPRECATION" not in run.output
    assert lab.node("two").check_output(f"/shared/tf{IMPORT}") == "2.14.0"
    assert "ok     inference" in lab.node("two").check_output("/shared/tf/bin/tensorsmith doctor")
    for playbook in ("audit", "package", "rollback", "prune"):
        lab.play(f"playbooks/{playbook}.yml", **settings)
    assert lab.node("two").check_output(f"/shared/tf{IMPORT}") == "2.13.0"
    lab.play("playbooks/uninstall.yml", **settings)
    assert not lab.node("two").file("/shared/tf").exists


def test_an_older_ansible_is_told_so(bare, tmp_path):
    bare.program = controller(sys.executable, "ansible-core<2.19", tmp_path / "venv")
    assert "2.19 or newer is needed" in bare.play("site.yml", succeeds=False).words


def test_nodes_with_an_old_python_or_none_get_a_way_forward(new_lab):
    lab, names = new_lab("el8", "focal", "none"), ("el8", "focal", "none")
    for name, version in zip(names, ("3.6", "3.8", None), strict=True):
        lab.node(name).check_output("rm /usr/bin/python3*")
        if version:
            conda_python(version, lab.state / f"shared/{version}")
            lab.node(name).check_output(f"ln -s /shared/{version}/bin/python3 /usr/bin/python3")
    settings = {**LITE, "ansible_user": "scientist"}
    run = lab.play("site.yml", succeeds=False, **settings)
    assert "SyntaxError" not in run.output
    problems = {
        each["hosts"][0]: each["problem"] for each in lab.plan()["problems"] if "hpc.bootstrap" in each["remedy"]
    }
    assert [problems[name][:24] for name in names] == [
        "This node has Python 3.6",
        "This node has Python 3.8",
        "This node has no Python,",
    ]

    assert [lab.play("playbooks/bootstrap.yml", **settings).changed("none") for _ in range(2)] == [1, 0]
    lab.play("site.yml", **settings)
    for node in (lab.node(name, "scientist") for name in names):
        assert "ok     inference" in node.check_output(".local/opt/tensorflow/bin/tensorsmith doctor")
    lab.play("playbooks/uninstall.yml", **settings)
    assert not lab.node("none").file("/home/scientist/.local/opt/tensorflow").exists
