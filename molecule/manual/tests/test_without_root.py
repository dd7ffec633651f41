"""The README's first command, and the controller's own work, as a user with no sudo on a bare machine."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[3]
SMALL = "-e tensorflow_package=tflite_runtime"


def test_a_controller_needs_no_root_to_install_package_or_bundle(bare):
    user = bare.node("bare", "scientist")
    tree = subprocess.check_output(["git", "archive", "HEAD"], cwd=ROOT)
    ssh = ["ssh", "-F", bare.state / "ssh_config", "scientist@bare"]
    subprocess.run([*ssh, "mkdir clone && tar -xC clone"], input=tree, check=True)

    def play(name, more=""):
        return user.check_output(
            f"cd clone && . .venv/bin/activate && LC_ALL=C.UTF-8 ansible-playbook tensorsmith.hpc.{name} -i cluster "
            f"{SMALL} {more} </dev/null 2>&1"
        )

    assert not user.exists("rpmbuild")
    assert "/.local/opt/tensorflow/releases/" in user.check_output(f"clone/run {SMALL} </dev/null 2>&1")
    play("package")
    assert sorted(name[-3:] for name in user.file("clone/reports/packages").listdir()) == ["deb", "rpm"]
    play("bundle", "-e tensorflow_bundle=site.tar")
    play("uninstall")
    assert "Verified and live" in play("site", "-e tensorflow_bundle=site.tar")
