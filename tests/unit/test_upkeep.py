"""Rollback, prune, uninstall and drift, on a real prefix. A release is stood in for by a few files."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
from _base import files
from _base.context import Context
from _base.errors import Failure
from _base.files import locked, write_json, write_text
from _base.layout import Prefix
from _in_release import startup
from _plan.model import Cluster, Node
from _plan.upkeep import plan_rollback
from _release import activation
from _release.contents import find_drift, record_contents
from _upkeep import prune, uninstall
from _upkeep.prefix_state import read_prefix_state
from fleet import host, survey


@pytest.fixture
def prefix(tmp_path):
    made = Prefix(tmp_path / "prefix")
    made.claim()
    return made


def install(prefix, version, variant="default", change=""):
    name = f"tensorflow-{version}-pypi-{variant.encode().hex():0<10.10}"
    home = prefix.release(name)
    with locked(home):
        for path in ("env/bin/python", "env/lib/python3.11/site-packages/a.py", startup.IN_USE):
            write_text(home / path, "")
        write_json(
            home / "manifest.json",
            {"node_class": "c", "version": version, "programs": ["python"], **record_contents(home)},
        )
    write_json(prefix.verification(name), {"passed": True})
    activation.activate(prefix, activation.ActivateRequest(name, variant, change=change or version), Context())
    return name


def rollback(*prefixes, **settings):
    """Plans it and carries it out. Returns each prefix's live versions, and the problems."""
    hosts = [
        host(f"n{n}", replace(survey(), holdings=read_prefix_state(each, "")), **settings)
        for n, each in enumerate(prefixes)
    ]
    planned = plan_rollback(Cluster(tuple(Node(each, each.survey) for each in hosts)))
    for name, own in planned.orders.items() if not planned.findings.problems else ():
        for order in own:
            activation.roll_back(prefixes[int(name[1:])], order.request, Context())
    live = [[each.live.split("-")[1] for each in read_prefix_state(one, "").variants] for one in prefixes]
    return live, [problem for problem, _remedy in planned.findings.problems]


def test_rollback_undoes_only_the_latest_change_and_only_once(prefix):
    for version, variant in (("2.17.0", "other"), ("2.18.0", "other"), ("2.18.1", "default"), ("2.19.0", "default")):
        install(prefix, version, variant)
    assert [rollback(prefix) for _ in range(2)] == [([["2.18.1", "2.18.0"]], [])] * 2
    assert rollback(prefix, rollback_to="2.17") == ([["2.18.1", "2.17.0"]], [])
    assert rollback(prefix, rollback_to="2.1.0")[1] == ["There is no 2.1.0 to go back to."]


def test_a_node_that_missed_the_upgrade_is_not_rolled_back_further(prefix, tmp_path):
    (missed := Prefix(tmp_path / "missed")).claim()
    for version in ("2.17.0", "2.18.0"):
        install(prefix, version), install(missed, version)
    install(prefix, "2.19.0")
    assert rollback(prefix, missed) == ([["2.18.0"], ["2.18.0"]], [])


def test_a_first_release_has_nothing_to_go_back_to(prefix):
    install(prefix, "2.18.0")
    assert rollback(prefix)[1] == ["Nothing was live before the latest change."]


def test_prune_keeps_each_release_for_a_reason_and_check_mode_agrees(prefix):
    names = [install(prefix, f"2.{minor}.0") for minor in (1, 10, 11, 12, 13, 14)]
    write_text(prefix.release("notes") / "mine", "")
    request = prune.PruneRequest(pins=("2.1",), in_use=(names[2],))
    foreseen = prune.prune(prefix, request, Context(check_mode=True))
    assert prefix.release(names[1]).exists()
    done = prune.prune(prefix, request, Context())
    assert done.before == foreseen.before == f"{names[1]}\n{names[3]}\n"
    reasons = [line.rpartition(": ")[2] for line in done.values["messages"] if line.startswith("kept")]
    assert reasons == ["not one of ours", "pinned", "in use", "the one before", "live"]
    assert not prefix.state(names[1]).exists() and not (prefix.modules / "tensorflow/2.10.0").exists()
    assert (prefix.modules / "tensorflow/2.1.0.lua").exists()
    assert not prune.prune(prefix, request, Context()).changed


def test_neither_follows_a_link_out_of_the_prefix(prefix, tmp_path):
    names = [install(prefix, f"2.{minor}.0") for minor in range(3)]
    write_text(outside := tmp_path / "outside/tensorflow-2.5.0-pypi-0123456789/data", "mine")
    for link in (
        prefix.release(names[0]) / "env/link",
        prefix.release(outside.parent.name),
        prefix.cache,
        prefix.tools,
    ):
        link.symlink_to(outside.parent)
    prune.prune(prefix, prune.PruneRequest(), Context())
    prefix.release("").rename(tmp_path / "moved")
    prefix.release("").symlink_to(tmp_path / "outside")
    with pytest.raises(Failure, match="will not follow"):
        prune.prune(prefix, prune.PruneRequest(), Context())
    uninstall.uninstall(prefix, uninstall.UninstallRequest(), Context())
    assert outside.read_text() == "mine"
    assert os.listdir(prefix.root) == ["releases"]


@pytest.mark.parametrize(
    ("work", "request_"), [(prune.prune, prune.PruneRequest()), (uninstall.uninstall, uninstall.UninstallRequest())]
)
def test_both_refuse_a_folder_that_we_did_not_make(tmp_path, work, request_):
    write_text(tmp_path / "tools/mine", "")
    with pytest.raises(Failure, match="was not made by Tensorsmith"):
        work(Prefix(tmp_path), request_, Context())
    assert [path.name for path in tmp_path.rglob("*")] == ["tools", "mine"]


def test_uninstall_takes_our_builds_from_a_scratch_folder_and_leaves_a_folder_that_was_there(tmp_path):
    (prefix := Prefix(tmp_path / "given")).root.mkdir()
    prefix.claim()
    install(prefix, "2.18.0")
    for path in (
        "0123456789abcdef/source/.tensorsmith-source.json",
        "cache/disk/x",
        "cache/mine",
        "fedcba9876543210/mine",
    ):
        write_text(tmp_path / "scratch" / path, "")
    uninstall.uninstall(prefix, uninstall.UninstallRequest(build_dir=str(tmp_path / "scratch")), Context())
    assert os.listdir(prefix.root) == []
    assert sorted(path.name for path in tmp_path.glob("scratch/**/*")) == ["cache", "fedcba9876543210", "mine", "mine"]


def test_drift_is_any_change_of_content_link_or_readability_but_not_new_bytecode(prefix):
    home = prefix.release(install(prefix, "2.18.0"))
    write_text(home / "env/lib/python3.11/site-packages/__pycache__/a.opt-1.pyc", "")
    assert not find_drift(home)
    (home / "env/bin/python").chmod(0o600)
    (home / "env/more").symlink_to("/tmp")
    assert (find_drift(home).changed, find_drift(home).added) == (("env/bin/python",), ("env/more",))
    write_json(home / "files.json", {"files": {}})
    assert find_drift(home).changed == ("manifest.json or files.json",)


def test_a_lock_that_is_left_over_is_no_obstacle_and_one_that_is_held_names_its_holder(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LOCK_SECONDS", 0)
    script = f"from {files.__name__} import *\nwith locked(Path('thing')): print(flush=True); time.sleep(60)"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, env={"PYTHONPATH": ":".join(sys.path)}
    ) as holder:
        holder.stdout.readline()
        with pytest.raises(Failure, match=f"still locked by process {holder.pid} on"), locked(tmp_path / "thing"):
            pass
        holder.kill()
    with locked(tmp_path / "thing"):
        assert (tmp_path / ".thing.lock").read_text().startswith(f"process {os.getpid()} ")


def test_a_modulefile_keeps_an_odd_prefix_as_text(tmp_path):
    (prefix := Prefix(tmp_path / 'a "b" $c [exit]')).claim()
    install(prefix, "2.18.0")
    stubs = "proc module-whatis args {}; proc conflict args {}; proc prepend-path {name path} {puts $path}\n"
    try:
        done = subprocess.run(
            ["tclsh"], input=stubs + (prefix.modules / "tensorflow/current").read_text(), text=True, capture_output=True
        )
    except FileNotFoundError:
        pytest.skip("tclsh is not installed")
    assert done.stdout == f"{prefix.root}/bin\n"
