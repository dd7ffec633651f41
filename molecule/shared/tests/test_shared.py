"""Users on a read-only node load our modules, and a fixed name keeps its bytes while the mirror changes."""

import hashlib
import json
import shutil
import subprocess
import tarfile
import zipfile

import pytest
from lab.mirror import publish

PREFIX = "/shared/apps/tensorflow"
SHOW = "python -c 'import numpy, tflite_runtime.interpreter; print(numpy.__version__, numpy.__file__)'"


@pytest.fixture(scope="module")
def mirror(lab):
    """It has moved on since the first install."""
    publish(lab.state / "shared/mirror", "numpy==1.26.4")
    return lab.state / "shared/mirror"


@pytest.fixture(scope="module")
def everyone(lab):
    """Options that add old1 to the inventory."""
    (lab.scratch / "joined").write_text("[tensorflow]\nold1\n")
    return "-i", lab.scratch / "joined"


def fixed_names(lab):
    return sorted(path.stem for path in (lab.state / "shared/apps/tensorflow/modules/tensorflow").glob("2.14.0-*.lua"))


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def numpy_on(lab, node, prefix=PREFIX):
    return lab.node(node, "student").check_output(f"{prefix}/bin/{SHOW}").split()


def digests(lab, node, prefix=PREFIX):
    return json.loads(lab.node(node).check_output(f"cat {prefix}/nodes/{node}/default/manifest.json"))["digests"]


def test_each_module_loads_in_lmod_on_the_read_only_node_and_unloads_again(lab):
    assert lab.node("reader").run(f"touch {PREFIX}/x").failed
    (fixed,) = fixed_names(lab)
    for module in ("tensorflow", "tensorflow/2.14.0", f"tensorflow/{fixed}"):
        done = lab.login("reader", f"module load {module} && {SHOW} && module unload tensorflow && echo $PATH")
        shown, path = done.stdout.splitlines()
        assert shown.startswith(f"1.24.4 {PREFIX}/releases/") and PREFIX not in path, done.stderr


def test_a_class_that_joins_later_gets_the_same_files_under_the_same_name(lab, mirror, everyone):
    """The tests have a report folder of their own, so the lock can only come from the prefix."""
    names = fixed_names(lab)
    assert (
        "site.yml would change"
        in lab.play("playbooks/plan.yml", *everyone, succeeds=False, tensorflow_fail_on_changes=True).words
    )
    lab.play("site.yml", *everyone)
    (version, own), (_version, others) = numpy_on(lab, "old1"), numpy_on(lab, "head")
    assert (version, fixed_names(lab)) == ("1.24.4", names)
    assert own != others and lab.node("head").run(f"test {own} -ef {others}").succeeded
    assert len(list((lab.scratch / "reports/locks").iterdir())) == 1


def test_damage_to_a_shared_file_is_mended_only_from_the_locked_wheel(lab, mirror, everyone):
    names, before = fixed_names(lab), digests(lab, "head")
    lab.node("head").check_output(f"echo '# changed' >> {numpy_on(lab, 'head')[1]}")
    (wheel,) = mirror.glob("numpy/numpy-1.24.4-*.whl")
    locked = sha256(wheel)
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr("numpy/altered.py", "")
    try:
        refused = lab.play("playbooks/repair.yml", *everyone, succeeds=False, tensorflow_downloads="node")
        assert "not the one that the lock names" in refused.words
        lab.play("playbooks/bundle.yml")  # from the controller's intact copy
        with tarfile.open(lab.scratch / "reports/tensorsmith-bundle.tar") as bundle:
            assert f"files/{locked}" in bundle.getnames() and f"files/{sha256(wheel)}" not in bundle.getnames()
    finally:
        publish(mirror, "numpy==1.24.4")
    lab.play("playbooks/repair.yml", *everyone)
    assert (digests(lab, "head"), digests(lab, "old1"), fixed_names(lab)) == (before, before, names)


def test_a_bundle_and_a_package_have_the_locked_files(lab, mirror):
    lab.play("playbooks/bundle.yml")
    bundle = shutil.move(lab.scratch / "reports/tensorsmith-bundle.tar", lab.scratch)
    elsewhere = {"tensorflow_report_dir": str(lab.scratch / "elsewhere"), "tensorflow_index_url": ""}
    elsewhere |= {"tensorflow_prefix": "/opt/bundled", "tensorflow_modulefiles": "", "tensorflow_bundle": str(bundle)}
    lab.play("site.yml", "--limit", "head", **elsewhere)
    assert digests(lab, "head", "/opt/bundled") == digests(lab, "head")
    assert lab.node("head").file(f"/opt/bundled/modules/tensorflow/{fixed_names(lab)[0]}.lua").exists

    lab.play("playbooks/package.yml", tensorflow_package_formats="deb")
    (deb,) = (lab.scratch / "reports/packages").glob("*.deb")
    subprocess.run(["dpkg-deb", "--extract", deb, lab.scratch / "deb"], check=True)
    (manifest,) = (lab.scratch / "deb").glob("**/releases/*/manifest.json")
    assert json.loads(manifest.read_text())["digests"] == digests(lab, "head")


def test_the_audit_names_a_vulnerable_package_and_an_update_replaces_it(lab, mirror, everyone):
    """The record is made up, in OSV's format."""
    events = [{"introduced": "0"}, {"fixed": "1.26.0"}]
    affected = {"package": {"ecosystem": "PyPI", "name": "numpy"}, "ranges": [{"type": "ECOSYSTEM", "events": events}]}
    (lab.scratch / "osv").mkdir()
    (lab.scratch / "osv/one.json").write_text(json.dumps({"id": "TEST-1", "affected": [affected]}))
    database = {"tensorflow_vulnerabilities": str(lab.scratch / "osv")}
    assert "TEST-1 (fixed in 1.26.0)" in lab.play("playbooks/audit.yml", *everyone, succeeds=False, **database).words
    (cited,) = fixed_names(lab)

    assert "~ numpy: 1.24.4 -> 1.26.4" in lab.play("playbooks/update.yml", *everyone).words
    lab.play("site.yml", *everyone)
    assert "nothing amiss" in lab.play("playbooks/audit.yml", *everyone, **database).words
    assert lab.login("reader", f"module load tensorflow && {SHOW}").stdout.startswith("1.26.4 ")
    assert lab.login("reader", f"module load tensorflow/{cited} && {SHOW}").stdout.startswith("1.24.4 ")
