"""A prefix that the first release made, through a year. The tests build on each other, in this order."""

import json
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[3]
FIRST_RELEASE = "d94efb9"
PREFIX = "/shared/tensorflow"
NODES = ("node01", "node02")  # with Lmod, and with Environment Modules
WHICH = "python -c 'import tflite_runtime.interpreter as i; print(i.__file__.split(\"/\")[4])'"
VENV = "/shared/student/env/bin"
# The page's versions become those of which tflite_runtime has an official wheel.
PAGE = (ROOT / "docs/upgrades.md").read_text().replace("2.18", "2.12").replace("2.19", "2.13").replace("2.20", "2.14")
SETTINGS, CITED = {}, {}


def follow(lab, heading):
    """Takes the settings of that section of the page, and runs its commands. Returns what each printed."""
    (section,) = (each for each in PAGE.split("\n## ") if each.startswith(heading))
    printed = []
    for kind, text in re.findall(r"(?ms)^```(yaml|sh)\n(.*?)^```", section):
        if kind == "yaml":
            SETTINGS.clear(), SETTINGS.update(yaml.safe_load(text))
        for _program, playbook, _i, _inventory, *options in map(shlex.split, text.splitlines() if kind == "sh" else ()):
            given = [word.partition("=")[0] for word in options]
            printed.append(lab.play(playbook, *options, **{k: v for k, v in SETTINGS.items() if k not in given}).output)
    return printed


def releases(lab, module="tensorflow"):
    done = [lab.login(node, f"module load {module} && {WHICH}") for node in NODES]
    assert [each.rc for each in done] == [0, 0], done
    return [each.stdout.strip() for each in done]


def version(lab, module="tensorflow"):
    (only,) = {name.split("-")[1] for name in releases(lab, module)}
    return only


def venv_version(lab):
    return lab.node("node02", "student").check_output(f"{VENV}/{WHICH}").split("-")[1]


def test_the_first_release_leaves_a_prefix_with_a_venv_and_a_rollback(lab):
    old = lab.scratch / "first-release"
    archive = subprocess.run(["git", "-C", ROOT, "archive", FIRST_RELEASE], capture_output=True)
    if archive.returncode:
        pytest.exit(f"This clone lacks the commit {FIRST_RELEASE}. Run: git fetch --unshallow", 1)
    old.mkdir()
    subprocess.run(["tar", "-xC", old], input=archive.stdout, check=True)
    lab.play("site.yml", checkout=old, tensorflow_version="2.12")
    assert lab.login("node01", "module load tensorflow; tensorsmith venv --without-pip /shared/student/env").rc == 0
    bad = {"tensorflow_version": "2.14", "tensorflow_pip_packages": ["six"]}
    lab.play("site.yml", checkout=old, **bad)
    lab.play("playbooks/rollback.yml", checkout=old)
    assert json.loads(lab.node("node01").file(f"{PREFIX}/tensorsmith.json").content)["format"] == 1

    assert lab.play("playbooks/verify.yml", tensorflow_version="2.12").changed("node01") == 0
    assert "a rollback holds variant default" in lab.play("site.yml", **bad).output
    assert (version(lab), version(lab, "tensorflow/2.14.0"), venv_version(lab)) == ("2.12.0", "2.14.0", "2.12.0")
    assert "a newer Tensorsmith" in lab.play("playbooks/prune.yml", checkout=old, succeeds=False).words


def test_a_version_is_promised_and_another_added(lab):
    before = releases(lab)
    (printed,) = follow(lab, "January")
    (fixed,) = set(re.findall(r"tensorflow/2\.12\.0-[0-9a-f]{8}", printed))
    assert releases(lab, fixed) == releases(lab, "tensorflow/2.12") == before and len(set(before)) == 2
    planned, printed = follow(lab, "March")
    assert planned.count("+ add 2.13 of variant default: 2.13.0") == 2
    assert (releases(lab), version(lab, "tensorflow/2.13")) == (before, "2.13.0")
    CITED.update({name: releases(lab, name) for name in re.findall(r"tensorflow/[\d.]+-[0-9a-f]{8}", printed)})


def test_promoting_makes_no_release(lab):
    before = lab.node("node01").check_output(f"ls {PREFIX}/releases")
    assert "~ promote variant default: 2.12.0 -> 2.13.0" in follow(lab, "April")[0]
    assert (version(lab), venv_version(lab)) == ("2.13.0", "2.12.0")
    assert lab.node("node01").check_output(f"ls {PREFIX}/releases") == before


def test_new_packages_move_no_fixed_name_and_their_rollback_holds_until_it_is_lifted(lab):
    before = releases(lab)
    follow(lab, "June")
    after = releases(lab)
    assert after != before and len(CITED) == 2 and {name: releases(lab, name) for name in CITED} == CITED
    lab.node("node01").check_output(f"rm -r {PREFIX}/state/{before[1]}")
    rolled_back, held, lifted = follow(lab, "July")
    assert f"(item={before[1]})" in rolled_back.partition("Verify a release")[2].partition("TASK")[0]
    assert f"a rollback holds variant default at {before[0]}" in held and not re.search("changed=[1-9]", held)
    assert "undoes that rollback" in lifted and releases(lab) == after


def test_a_retired_version_tells_its_users_what_to_load_and_is_pruned(lab):
    assert "- retire 2.12 of variant default" in follow(lab, "November")[0]
    retired, kept = sorted(CITED)
    for node in NODES:
        for module in ("tensorflow/2.12", "tensorflow/2.12.0", retired):
            done = lab.login(node, f"module load {module}")
            assert done.rc and "was retired. Load tensorflow/2.14.0 instead." in " ".join(done.stderr.split()), done
        listed = lab.login(node, "module -t avail tensorflow 2>&1").stdout
        assert kept in listed and "2.12" not in listed
    assert "Load the module tensorflow/2.14.0" in lab.node("node01", "student").run(f"{VENV}/python -V").stderr
    foreseen, done = follow(lab, "December")
    assert re.findall(r"would remove (\S+)", foreseen) == re.findall(r": removed (\S+)", done)
    assert "2.12" not in lab.node("node01").check_output(f"ls {PREFIX}/releases")
    assert (version(lab), releases(lab, kept)) == ("2.14.0", CITED[kept])
    assert "for the genomics group" in lab.node("node01").file(f"{PREFIX}/journal.jsonl").content_string
    assert re.search(r"\S+@\S+ +prune|\S+@\S+ +retire", follow(lab, "The journal")[0])


def test_nothing_in_the_prefix_may_be_written_by_every_user(lab):
    assert lab.node("node01").check_output(f"find {PREFIX} ! -type l -perm -o+w") == ""


def test_what_is_lost_is_named_and_mended(lab):
    newest, older = releases(lab), releases(lab, "tensorflow/2.13")
    lab.node("node01").check_output(
        f"cd {PREFIX} && : >releases/{newest[0]}/manifest.json && rm releases/{newest[1]}/environment.sh"
        " tensorsmith.json && rm -r tools/python-3.10-*/lib/python3.10/encodings live tools/uv tools/checks-*"
    )
    found = lab.play("playbooks/audit.yml", succeeds=False, **SETTINGS).words
    for words in (
        "its manifest.json is missing",
        "its environment.sh is missing",
        "/encodings/",
        "tensorsmith.json",
        "tools/uv",
    ):
        assert words in found
    lab.play("playbooks/repair.yml", **SETTINGS)
    assert (releases(lab), releases(lab, "tensorflow/2.13")) == ([f"{name}-r2" for name in newest], older)
    assert "nothing amiss" in follow(lab, "Audit and repair")[0]


def test_prune_keeps_away_from_a_run_and_the_run_that_loses_says_so(lab):
    first = lab.start("site.yml", **SETTINGS | {"tensorflow_default": "2.13", "tensorflow_pip_packages": ["iniconfig"]})
    next(line for line in first.stdout if "Verify the release on this node" in line)
    os.kill(first.pid, signal.SIGSTOP)
    try:
        for playbook in ("prune", "uninstall"):
            assert "is at work on" in lab.play(f"playbooks/{playbook}.yml", succeeds=False).words
        assert "Verified and live" in lab.play("site.yml", **SETTINGS | {"tensorflow_default": "2.13"}).output
    finally:
        os.kill(first.pid, signal.SIGCONT)
    lost = lab.finish(first, succeeds=False)
    assert "Another run has switched" in lost.words and "Verified and live" not in lost.output
    SETTINGS["tensorflow_default"] = "2.13"


def test_a_host_that_comes_back_with_an_older_cpu_changes_class_and_its_old_class_can_go(lab):
    own, older = releases(lab)
    flags = lab.node("node02").check_output("grep -m1 ^flags /proc/cpuinfo")
    lab.node("node01").check_output(
        "sed %s /proc/cpuinfo >/run/cpuinfo && mount --bind /run/cpuinfo /proc/cpuinfo", f"s/^flags.*/{flags}/"
    )
    assert releases(lab) == [older, older]
    lab.play("site.yml", **SETTINGS)
    (left,) = set(re.findall(r"tensorflow_retired=([\w.-]+\w)", lab.play("playbooks/prune.yml").output))
    lab.play("site.yml", **SETTINGS | {"tensorflow_retired": left})
    assert f"removed {own}" in lab.play("playbooks/prune.yml").output


def test_a_package_has_each_version_and_uninstall_leaves_nothing(lab):
    follow(lab, "Packages")
    (deb,) = lab.scratch.glob("reports/packages/*.deb")
    listing = subprocess.check_output(["dpkg-deb", "--contents", deb], text=True)
    assert all(f"/.@{each} ->" in listing and f"/tensorflow/{each}.lua" in listing for each in ("2.13", "2.14.0"))
    follow(lab, "Uninstall")
    assert lab.node("node01").check_output(f"ls -A {PREFIX}") == ""  # the lost marker had said that we made the folder
