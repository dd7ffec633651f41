"""Each page's shell blocks. The pages build on each other, in this order."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def blocks(page):
    return re.findall(r"(?ms)^```sh\n(.*?)^```", (ROOT / "docs" / page).read_text())


@pytest.fixture(scope="module")
def shell(lab, tmp_path_factory):
    """Runs a script on the controller, in the folder where the last one ended."""
    home = tmp_path_factory.mktemp("admin")
    subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True)
    subprocess.run([home / "venv/bin/pip", "install", "--quiet", ROOT], check=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "PYTHONPATH"))}
    env |= {"PATH": f"{home}/venv/bin:/usr/bin:/bin", "ANSIBLE_SSH_COMMON_ARGS": f"-F {lab.state}/ssh_config"}
    (home / "folder").write_text(str(home))

    def run(script):
        whole = f'cd "$(cat {home}/folder)"\n{script}\npwd >{home}/folder'
        done = subprocess.run(["bash", "-ec", whole], env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, script + done.stdout + done.stderr
        return done.stdout

    return run


def use(shell, version):
    """The official wheel, as the first page suggests: a full compile takes hours."""
    shell(f"""printf 'tensorflow_origin: pypi\\ntensorflow_version: "{version}"\\n' >group_vars/all.yml""")


def test_the_first_run(shell):
    start, bootstrap = blocks("first-run.md")
    making, cd, running = start.partition("cd site\n")
    shell(making + cd)
    use(shell, "2.19")
    assert "Verified and live" in shell(running)
    assert "changed=0" in shell(bootstrap)


def test_a_real_cluster(shell):
    assert shell("".join(blocks("cluster.md"))).count("failed=0") == 4


def test_using_it(lab):
    said = [lab.login("node01", block, "scientist") for block in blocks("using.md")]
    assert [done.rc for done in said] == [0] * 3, said
    assert said[0].stdout.startswith("2.19.")


def test_no_internet(shell):
    assert "site.tar: OK" in shell("".join(blocks("offline.md")))


def test_upgrades_and_rollback(shell, lab):
    said = shell("".join(blocks("upgrades.md")))
    for words in (
        "tensorflow-2.20.0-pypi",
        "BACK TO",
        "nothing amiss",
        ".rpm",
        ".deb",
        "the one before",
        "removed /opt",
    ):
        assert words in said
    assert not lab.node("node02").file("/opt/tensorflow").exists
