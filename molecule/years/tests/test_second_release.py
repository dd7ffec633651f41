"""What the last release without locks stored: a prefix, a list of versions and a bundle. The mirror then moves on."""

import json
import subprocess
from pathlib import Path

import pytest
from lab.mirror import publish

ROOT = Path(__file__).parents[3]
SECOND_RELEASE = "d2ffe67"
PACKAGES = ("tflite-runtime==2.14.0", "numpy==1.24.4", "archspec==0.2.7", "flatbuffers==25.2.10", "iced-x86==1.21.0")
PREFIX = "/opt/earlier"
LITE = {"tensorflow_version": "2.14", "tensorflow_allocator": "system", "tensorflow_modulefiles": ""}
SETTINGS = {**LITE, "tensorflow_prefix": PREFIX, "tensorflow_index_url": "http://127.0.0.1:8732/"}


@pytest.fixture(scope="module")
def stored(lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("second-release")
    archive = subprocess.run(["git", "-C", ROOT, "archive", SECOND_RELEASE], capture_output=True, check=True)
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
    for requirement in PACKAGES:
        publish(lab.state / "shared/mirror", requirement)
    server = "python3 -m http.server --bind 127.0.0.1 --directory /shared/mirror 8732"
    lab.node("node01").check_output(f"setsid -f {server} </dev/null >/dev/null 2>&1")
    earlier = {**SETTINGS, "tensorflow_report_dir": str(folder / "reports")}
    for playbook in ("site.yml", "playbooks/bundle.yml"):
        lab.play(playbook, "--limit", "node01", checkout=folder, **earlier)
    publish(lab.state / "shared/mirror", "numpy==1.26.4")
    return folder / "reports"


def live(lab, node, prefix=PREFIX):
    """The live release's name without its revision, its packages' digests, and the prefix's fixed names."""
    manifest = json.loads(lab.node(node).check_output(f"cat {prefix}/nodes/{node}/default/manifest.json"))
    names = lab.node(node).check_output(f"ls {prefix}/modules/tensorflow | grep '^2.14.0-'")
    return manifest["name"].removesuffix("-r2"), manifest["digests"], names


def test_its_release_keeps_its_name_through_a_repair_and_a_new_node_gets_its_packages(lab, stored):
    own = {**SETTINGS, "tensorflow_report_dir": str(stored.with_name("now"))}
    before = live(lab, "node01")
    lab.node("node01").check_output(f"rm {PREFIX}/nodes/node01/default/env/lib/*/site-packages/numpy/version.py")
    lab.play("playbooks/repair.yml", **own)
    assert live(lab, "node01") == before and live(lab, "node02")[1:] == before[1:]
    assert "nothing amiss" in lab.play("playbooks/audit.yml", **own).output


def test_its_list_of_versions_and_its_bundle_give_the_same_packages(lab, stored):
    (listed,) = (stored / "locks").glob("*.txt")
    lab.play(
        "site.yml", "--limit", "node02", **SETTINGS | {"tensorflow_prefix": "/opt/listed"}, tensorflow_lock=str(listed)
    )
    assert live(lab, "node02", "/opt/listed")[1] == live(lab, "node01")[1]

    # That release resolved a bundle's packages anew, so the measure is what it installs from the bundle itself.
    bundled = {**LITE, "tensorflow_bundle": str(stored / "tensorsmith-bundle.tar")}
    for name, checkout in (("then", stored.parent), ("bundled", ROOT)):
        own = {"tensorflow_prefix": f"/opt/{name}", "tensorflow_report_dir": str(stored.with_name(f"far-{name}"))}
        lab.play("site.yml", "--limit", "node01", checkout=checkout, **bundled, **own)
    assert live(lab, "node01", "/opt/bundled") == live(lab, "node01", "/opt/then")
