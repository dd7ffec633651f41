"""The safe defaults and a settled site's needs, through the real playbooks. Each test goes on from the one before."""

import re
import subprocess
import sys
from pathlib import Path

import uv
from conftest import ROOT

PREFIX = "/shared/apps/tensorflow"
VERSION = "python -c 'import tflite_runtime; print(tflite_runtime.__version__)'"
NEWER = {"tensorflow_version": "2.14"}
# With this inventory added, no connection to old1 can be made.
OFF = "[tensorflow]\nold1 ansible_ssh_extra_args='-o ControlPath=none -o ProxyCommand=false'\n"
PROJECT = """
mkdir -p mine/six && cd mine && echo 'MINE = True' >six/__init__.py
printf '[project]\\nname = "six"\\nversion = "99"\\n' >pyproject.toml && pip install -q -e . && cd ..
export SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
mkdir -p addon
printf '[project]\\nname = "addon"\\nversion = "1"\\ndependencies = ["tflite-runtime"]\\n' >addon/pyproject.toml
"""


def version(lab, module="tf"):
    return lab.login("head", f"module load {module}; {VERSION}").stdout.strip()


def test_ours_stand_beside_the_sites_modules_and_never_lose_to_its_python_in_silence(lab):
    refused = lab.play("site.yml", succeeds=False, tensorflow_module_name="tensorflow")
    assert "holds other modules" in refused.words and refused.changed("head") == 0
    loaded = lab.login("head", "module load tf; echo $SITE_LICENCE")
    assert (loaded.stdout, loaded.stderr) == ("none\n", "tracked tf/2.13.0\n")
    assert lab.login("head", "module load tensorflow").rc == 0
    for modules in ("tf Python", "Python tf", "tensorflow tf"):
        done = lab.login("head", f"module load {modules}")
        assert done.rc and re.search("conflicts with|Cannot load", done.stderr), done
    assert lab.login("old1", f"module load tf; {VERSION}").stdout == "2.13.0\n"
    for commands in ("module load Python tf", "module load tf; module load Python"):
        done = lab.login("old1", commands)
        assert done.rc and "conflict" in done.stderr.lower(), done


def test_a_users_packages_win_in_their_environment_and_uv_installs_no_second_tensorflow(lab):
    (lab.state / "shared/uv").write_bytes(Path(uv.find_uv_bin()).read_bytes())
    (lab.state / "shared/uv").chmod(0o755)
    enter = ". 'my env/bin/activate'\n"
    made = lab.login(
        "head",
        f"module load tf; tensorsmith venv 'my env'\n{enter}{PROJECT}/shared/uv pip install ./addon",
    )
    assert made.rc == 0 and "addon==1" in made.stderr and "tflite" not in made.stderr, made
    shown = lab.login("head", f"{enter}python -c 'import six, tflite_runtime as t; print(six.MINE, t.__file__)'")
    assert shown.stdout.startswith(f"True {PREFIX}/releases/"), shown
    assert lab.login("head", f"module load tf\n{enter}tensorsmith doctor").rc == 0

    second = "pip install -q --no-deps tflite-runtime==2.14.0; tensorsmith doctor"
    assert "pip uninstall tflite_runtime" in lab.login("head", f"module load tf\n{enter}{second}").stdout


def test_a_class_that_is_off_fails_no_run_and_no_module(lab):
    (lab.scratch / "off").write_text(OFF)
    upgraded = lab.play("site.yml", "-i", lab.scratch / "off", **NEWER, tensorflow_retiring={"2.13": "2027-06-30"})
    assert "is awake, so it lacks tf/2.14.0" in upgraded.words
    woken = lab.node("old1", "student").run(f"TENSORSMITH_VERSION=2.14.0 {PREFIX}/bin/{VERSION}")
    assert woken.stdout == "2.14.0\n" and "were off when" in woken.stderr
    assert "tf/2.13.0 will be retired on 2027-06-30." in lab.login("head", "module load tf/2.13.0").stderr

    lab.play("site.yml", **NEWER)
    served = lab.node("old1", "student").run(f"{PREFIX}/bin/{VERSION}")
    assert (served.stdout, served.stderr) == ("2.14.0\n", "")
    listed = (lab.scratch / "reports/mirror.txt").read_text()
    assert all(each in listed for each in ("tflite-runtime==2.14.0 --hash=", "archspec", "python=3.11", "micromamba"))


def test_a_release_on_the_shared_prefix_needs_no_python_of_the_image(lab):
    hidden = f"mount --bind /dev/null /usr/bin/python3.11; {PREFIX}/bin/{VERSION}; {PREFIX}/bin/tensorsmith --version"
    assert lab.node("old1").check_output("unshare --mount sh -ec %s", hidden).startswith("2.14.0\n")


def test_status_names_who_holds_a_version_and_prune_keeps_what_has_been_live(lab):
    job = f"TENSORSMITH_VERSION=2.13.0 SLURM_JOB_ID=4711 setsid -f {PREFIX}/bin/python -c %s </dev/null >job 2>&1"
    student = lab.node("old1", "student")
    student.check_output(job, "import os, time; print(os.getpid(), flush=True); time.sleep(600)")
    assert re.search(r"2\.13\.0 2 \d+ MiB \d+ MiB student \(job 4711\)", lab.play("playbooks/status.yml").words)
    student.check_output("kill $(cat job)")
    assert "removed" not in lab.play("playbooks/prune.yml").output and version(lab, "tf/2.13.0") == "2.13.0"


def test_a_rollback_holds_even_when_its_line_is_damaged(lab):
    lab.play("playbooks/rollback.yml")
    assert "a rollback holds" in lab.play("site.yml", **NEWER).words and version(lab) == "2.13.0"
    lab.node("head").check_output(f"sed -i '$s/rollback/replace/' {PREFIX}/journal.jsonl")
    assert "journal.jsonl is damaged" in lab.play("site.yml", succeeds=False, **NEWER).words
    lab.node("head").check_output(f"sed -i '$d' {PREFIX}/journal.jsonl")
    assert "a rollback holds" in lab.play("site.yml", **NEWER).words and version(lab) == "2.13.0"


def test_a_moved_prefix_is_refused_and_uninstall_leaves_the_admins_files(lab):
    head = lab.node("head")
    head.check_output(f"mkdir -p {PREFIX}/wheels && touch {PREFIX}/wheels/mine.whl {PREFIX}/tools/mine")
    head.check_output(f"mv {PREFIX} {PREFIX}-new")
    moved = {"tensorflow_prefix": f"{PREFIX}-new", "tensorflow_modulefiles": ""}
    assert f"was made as {PREFIX}." in lab.play("site.yml", succeeds=False, **moved).words
    head.check_output(f"mv {PREFIX}-new {PREFIX}")
    lab.play("playbooks/uninstall.yml")
    assert head.check_output(f"find {PREFIX} ! -type d -printf '%P\n' | sort").split() == [
        "tools/mine",
        "wheels/mine.whl",
    ]
    assert head.check_output("ls /shared/apps/modules").split() == ["Python", "tensorflow"]


def test_rollback_and_prune_work_on_a_full_disk(lab):
    head = lab.node("head")
    head.check_output("mount -t tmpfs -o size=1200m,mode=755 tmpfs /opt")
    local = {"tensorflow_prefix": "/opt/tensorflow", "tensorflow_modulefiles": ""}
    for settings in ({}, NEWER):
        lab.play("site.yml", "--limit", "head", **local, **settings)
    head.run("cat /dev/zero >/opt/filler")
    lab.play("playbooks/rollback.yml", "--limit", "head", **local)
    assert head.check_output(f"/opt/tensorflow/bin/{VERSION}") == "2.13.0"
    head.run("cat /dev/zero >>/opt/filler")
    pruned = lab.play("playbooks/prune.yml", "--limit", "head", **local, tensorflow_keep_newest=1)
    assert "removed tflite_runtime-2.14.0" in pruned.output


def test_a_project_with_a_dynamic_inventory_under_an_open_umask(tmp_path):
    def shell(script):
        env = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin", "HOME": str(Path.home())}
        command = ["sh", "-c", f"umask 000; {script} </dev/null 2>&1"]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert shell(f"{ROOT}/bin/tensorsmith init site").returncode == 0
    (tmp_path / "site/inventory").mkdir(mode=0o755)
    script = tmp_path / "site/inventory/slurm.py"
    host = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    listing = {"TensorFlow": ["here"], "_meta": {"hostvars": {"here": host}}}
    script.write_text(f"#!{sys.executable}\nimport json\nprint(json.dumps({listing}))\n")
    script.chmod(0o755)
    plan = "cd site; ansible-playbook tensorsmith.hpc.plan -i inventory/slurm.py -e tensorflow_package=tflite_runtime"
    assert "has the group TensorFlow, and not tensorflow" in " ".join(shell(plan).stdout.split())
    script.write_text(script.read_text().replace("TensorFlow", "tensorflow"))
    assert "but Ansible does not read it" in " ".join(shell(plan).stdout.split())
    (tmp_path / "site/inventory/group_vars").symlink_to("../group_vars")
    planned = shell(plan)
    assert planned.returncode == 0 and " pypi " in planned.stdout, planned.stdout
    assert list(tmp_path.glob("site/locks/pylock.*")) and shell("find site ! -type l -perm -o+w").stdout == ""
