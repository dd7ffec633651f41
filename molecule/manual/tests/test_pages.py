"""Each page's shell blocks. The pages build on each other, in this order.

The install from a wheel takes the pages to the letter, with TensorFlow's official wheel. The others differ from it only
on the controller, so they take the small wheel of tflite_runtime, and its versions in place of those in the pages.
"""

import contextlib
import re
import shutil
import sys

import pytest
from manual_reader import ROOT, Admin, blocks

NEW_VENV = f"{sys.executable} -m venv venv; . venv/bin/activate"
# What the first page's table says, in a folder that has the clone.
INSTALLS = {
    "wheel": f"{NEW_VENV}; (cd clone; pip wheel -q --no-deps .); pip install -q clone/*.whl",
    "git": f"{NEW_VENV}; pip install -q git+file://$PWD/clone",
    "galaxy": f"{NEW_VENV}; pip install -q ansible-core; ansible-galaxy collection install git+file://$PWD/clone",
    "checkout": "clone/run -e tensorflow_package=tflite_runtime -e tensorflow_prefix=$PWD/own; ln -s clone/.venv venv",
}


@contextlib.contextmanager
def installed(lab, home, install):
    admin = Admin(lab, home, install)
    admin.types(f"git clone -q {ROOT} clone; {INSTALLS[install]}")
    if install != "checkout":
        shutil.rmtree(home / "clone")
    yield admin
    shutil.rmtree(home)


@pytest.fixture(scope="module", params=["wheel", "galaxy"])
def admin(request, lab, tmp_path_factory):
    """These two are packed, each in its own way, so a file that any page needs could be missing from them."""
    with installed(lab, tmp_path_factory.mktemp(request.param), request.param) as admin:
        yield admin


def follow_the_first_page(admin):
    making, running, bootstrap = blocks("first-run.md")
    if admin.install == "galaxy":
        making = blocks("command.md")[0].replace("~/.ansible", "$ANSIBLE_HOME") + making
    admin.types(making)
    admin.types("sed -i 's/^tensorflow_origin: source/tensorflow_origin: pypi/' group_vars/all.yml")
    admin.sets('tensorflow_version: "2.19"', *["tensorflow_package: tflite_runtime"] * admin.small)
    if admin.install == "galaxy":
        admin.types(re.search(r"Run: (.*requirements.txt)", admin.types(running, succeeds=False))[1])
    assert "Verified and live" in admin.types(running)
    assert "changed=0" in admin.types(bootstrap)


def test_the_first_run(admin):
    follow_the_first_page(admin)


def test_a_real_cluster(admin):
    said = admin.types("".join(blocks("cluster.md")))
    assert said.count("failed=0") == 4 and "node[01-02]" in said


def test_using_it(admin, lab):
    """The scenario `research` has the rest of this page."""
    pages = blocks("using.md")[:3]
    if admin.small:
        pages = [re.sub(r"(import.*) tensorflow", r"\1 tflite_runtime", block) for block in pages]
    said = [lab.login("node01", block, "scientist") for block in pages]
    assert [done.rc for done in said] == [0] * 3, said
    # Also where the Python is conda-forge's, as for the small wheel.
    trusted = "import os, ssl; print(os.path.realpath(ssl.get_default_verify_paths().cafile))"
    assert lab.node("node01", "scientist").check_output("/opt/tensorflow/bin/python -c %s", trusted).startswith("/etc/")
    assert said[0].stdout.startswith("2.13." if admin.small else "2.19.")


def test_tuning(admin):
    """With short budgets. The scenario `tuning` has the page's other commands, which need models and Slurm."""
    admin.sets(
        "tensorflow_tune_arguments: --budget 20s --force",
        "tensorflow_benchmark_arguments: --rounds 2 --force" + " --workload mnist" * (not admin.small),
    )
    said = admin.types(blocks("tuning.md")[0])
    assert "profile training: " in said and "GAIN (95% INTERVAL)" in said


def test_a_build_that_takes_all_day(admin):
    for name in re.findall(r"`(tensorsmith\.hpc\.\w+)`", (ROOT / "docs/long-builds.md").read_text()):
        assert "There are no builds" in admin.types(f"ansible-playbook {name} -i cluster")


def test_no_internet(admin):
    assert "site.tar: OK" in admin.types("".join(blocks("offline.md")))


def test_packages_and_uninstall(admin, lab):
    """The scenario `years` has the rest of this page, and `upgrades` makes packages of the large wheel."""
    packaging, uninstalling = blocks("upgrades.md")[-2:]
    if admin.small:
        said = admin.types(packaging)
        assert ".rpm" in said and ".deb" in said
    assert "removed /opt" in admin.types(uninstalling)
    assert not lab.node("node02").file("/opt/tensorflow").exists


@pytest.mark.parametrize("install", ["git", "checkout"])
def test_the_other_installs_make_the_first_run(lab, tmp_path, install):
    """From git, pip makes the same wheel. And every other scenario runs a checkout."""
    with installed(lab, tmp_path, install) as admin:
        follow_the_first_page(admin)
        assert "removed /opt" in admin.types(blocks("upgrades.md")[-1])
