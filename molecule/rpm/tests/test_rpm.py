"""Packages by dnf and zypper, and our own RPM installed by each. The tests build on each other, in this order."""

import shutil

import pytest

INSTALL = {
    "rocky": "dnf --assumeyes install",
    "suse": "zypper --non-interactive --no-gpg-checks install --allow-unsigned-rpm",
}
COMPUTE = "/opt/tensorflow/bin/python -c 'import tflite_runtime.interpreter as i; print(i.__name__)'"


@pytest.mark.parametrize("name", INSTALL)
def test_a_system_package_came_without_its_weak_dependency(lab, name):
    """For zypper, that is despite a dead repository."""
    assert lab.node(name).check_output("rpm --query --all --queryformat '%{NAME} '").split() == ["site-library"]


def test_zypper_waits_for_its_lock_and_a_wrong_name_is_named(lab):
    node = lab.node("suse")
    node.check_output("setsid -f bash -c 'echo $$ >/run/zypp.pid; exec -a zypper sleep 25' >/dev/null 2>&1")
    node.check_output("until [ -s /run/zypp.pid ]; do sleep 0.1; done")
    assert node.run("zypper --non-interactive install site-extras").rc == 7
    lab.play("site.yml", "--limit", "suse", tensorflow_system_packages=["site-extras"])
    assert node.run("rpm --query site-extras").rc == 0
    failed = lab.play("site.yml", succeeds=False, tensorflow_system_packages=["site-libary"])
    assert failed.words.count("could not install site-libary") >= 2


def test_what_the_repositories_lack_comes_from_conda_forge(lab):
    _run, result = lab.role("rocky", "toolchain", compiler="gcc", version="12", origin="conda-forge")
    assert lab.node("rocky").check_output(f"{result['path'][0]}/git --version").startswith("git version")
    again, _result = lab.role("rocky", "toolchain", compiler="gcc", version="12", origin="conda-forge")
    assert again.changed("rocky") == 0


def test_our_rpm_installs_verifies_and_is_removed(lab):
    lab.play("playbooks/package.yml", tensorflow_package_formats="rpm")
    lab.play("playbooks/uninstall.yml")
    for name, install in INSTALL.items():
        node = lab.node(name)
        (rpm,) = lab.scratch.glob(f"reports/packages/*{name}*.rpm")
        shutil.copy(rpm, lab.state / "shared")
        node.check_output("rpm --erase site-library && rm -f /etc/zypp/repos.d/dead.repo")
        node.check_output(f"{install} /shared/{rpm.name}")
        assert lab.node(name, "scientist").check_output(COMPUTE) == "tflite_runtime.interpreter"
        own = node.check_output("rpm --query --whatprovides tensorsmith-runtime")
        node.check_output(f"rpm --query site-library && rpm --verify {own} && rpm --erase {own}")
        assert not node.file("/opt/tensorflow").exists
