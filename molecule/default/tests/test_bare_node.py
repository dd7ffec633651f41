"""Planning, check mode and failures, each on a new node."""

import subprocess
import sys
import zipfile

import pytest
from stand_ins import write_tree

LITE = {"tensorflow_origin": "pypi", "tensorflow_package": "tflite_runtime"}
SHOW = ". /opt/tensorflow/activate && python -c 'import sys; print(sys.prefix)'"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """The official tflite_runtime wheel: real, and small."""
    folder = tmp_path_factory.mktemp("wheel")
    target = ["--python", sys.executable, "--python-version", "3.11", "--target", folder / "files"]
    subprocess.run(
        [sys.executable, "-m", "uv", "pip", "install", "-q", "--no-deps", *target, "tflite-runtime==2.14.0"], check=True
    )

    def pack(name, edit=lambda path, content: content):
        (folder / name).mkdir()
        path = folder / name / "tflite_runtime-2.14.0-cp311-cp311-manylinux2014_x86_64.whl"
        with zipfile.ZipFile(path, "w") as archive:
            for file in sorted((folder / "files").glob("tflite_runtime*/*")):
                archive.writestr(str(file.relative_to(folder / "files")), edit(file.name, file.read_bytes()))
        return str(path)

    return pack


def test_planning_and_check_mode_change_nothing_and_say_what_would(bare):
    before, roomy = bare.files("bare"), bare.roomy_build_dir("bare")
    bare.play("playbooks/plan.yml", ansible_user="scientist", **roomy)
    assert bare.plan()["builds"][0]["compile"]
    assert bare.play("site.yml", "--check", "--diff", tensorflow_origin="pypi").changed("bare") == 4
    run = bare.play("site.yml", "--check", "--diff", tensorflow_version="2.14", **roomy)
    assert run.changed("bare") == 10
    assert "+clang-16" in run.output
    assert bare.files("bare") == before and not bare.node("bare").file("/mnt/build").exists


def test_all_problems_come_at_once_and_nothing_changes(bare):
    before = bare.files("bare")
    settings = {
        "tensorflow_version": "2.18",
        "tensorflow_python": "3.8",
        "tensorflow_mrach": "zen",
        "tensorflow_origin": "pypi",
    }
    run = bare.play(
        "site.yml", succeeds=False, ansible_user="scientist", tensorflow_prefix="/opt/tensorflow", **settings
    )
    for words in ("Did you mean tensorflow_march?", "does not support Python 3.8", "cannot write to /opt/tensorflow"):
        assert run.output.count(words) == 1
    assert len(bare.plan()["problems"]) == 3
    assert bare.files("bare") == before


def test_a_version_that_the_inventory_turned_into_a_number_is_refused(bare):
    bare.inventory.write_text(bare.inventory.read_text() + "[all:vars]\ntensorflow_version=2.20\n")
    assert "tensorflow_version is 2.2," in bare.play("site.yml", succeeds=False).output


def test_too_little_disk_is_refused(bare):
    bare.node("bare").check_output("mount -t tmpfs -o size=100m tmpfs /opt")
    assert "0.1 GiB free" in bare.play("site.yml", succeeds=False, tensorflow_origin="pypi").output


def test_a_bad_release_leaves_the_live_one_and_nothing_half_made(bare, wheel):
    node = bare.node("bare")
    own = {**LITE, "tensorflow_origin": "wheel"}
    bare.play("site.yml", **own, tensorflow_wheel=wheel("good"))
    live = node.check_output(SHOW)

    # An injected fault: a runtime whose results are slightly wrong.
    fault = b"\n_get = Interpreter.get_tensor\nInterpreter.get_tensor = lambda *a: _get(*a) * 1.01\n"
    wrong = wheel("wrong", lambda name, content: content + fault * (name == "interpreter.py"))
    assert "inference: ArithmeticError" in bare.play("site.yml", succeeds=False, **own, tensorflow_wheel=wrong).words
    crash = wheel(
        "crash", lambda name, content: b"import os; os.kill(os.getpid(), 4)" if name == "__init__.py" else content
    )
    assert "Illegal instruction" in bare.play("site.yml", succeeds=False, **own, tensorflow_wheel=crash).words
    assert "numpy" in bare.play("site.yml", succeeds=False, **LITE, tensorflow_pip_packages=["numpy>=2"]).output
    node.check_output("echo damaged > /root/tflite_runtime-2.14.0-cp311-cp311-linux_x86_64.whl")
    url = "file:///root/tflite_runtime-2.14.0-cp311-cp311-linux_x86_64.whl"
    run = bare.play("site.yml", succeeds=False, **own, tensorflow_wheel=url, tensorflow_wheel_sha256="0" * 64)
    assert "was expected" in run.words

    assert node.check_output(SHOW) == live
    assert node.check_output("find /opt/tensorflow/releases -mindepth 1 -maxdepth 1 -type d") == live.removesuffix(
        "/env"
    )


def test_a_generic_wheel_is_not_taken_for_a_tuned_one(bare):
    arguments = {"package": "tflite_runtime", "version": "2.14.0", "python": "3.11", "constraints": ["numpy<2"]}
    run, _ = bare.role("bare", "tensorflow_runtime", succeeds=False, instruction_sets=["avx2", "fma"], **arguments)
    assert "built with avx2, fma, but its code has none" in run.words
    assert [bare.role("bare", "tensorflow_runtime", **arguments)[0].changed("bare") for _ in range(2)] == [4, 0]


def test_a_source_folder_and_its_overrides_reach_the_node_once(bare):
    tree = write_tree(bare.scratch / "tree")  # a stand-in, as the point is the transfer
    (tree / "link").symlink_to("configure.py")
    override = write_tree(bare.scratch / "eigen", files={"WORKSPACE": ""})
    arguments = {"dest": "/var/tmp/source", "location": str(tree), "repositories": {"eigen": str(override)}}
    runs = [bare.role("bare", "tensorflow_source", **arguments) for _ in range(2)]
    assert [run.changed("bare") for run, _result in runs] == [1, 0]
    assert bare.node("bare").file("/var/tmp/source/link").linked_to == "/var/tmp/source/configure.py"
    assert bare.node("bare").file(f"{runs[0][1]['repositories']['eigen']}/WORKSPACE").exists
