"""Bundles, made from saved surveys, and used by a controller that has no network either."""

import hashlib
import io
import json
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[3]
PREFIX = "/home/scientist/.local/opt/tensorflow"
LIBRARY = f"{PREFIX}/releases/*/env/lib/python3.11/site-packages/tflite_runtime/_pywrap*.so"
LOADED = "import tflite_runtime.interpreter; print(open('/proc/self/maps').read())"
MODULES = {"tensorflow_modules": ["foundation"]}


def make_bundle(lab, folder, **settings):
    """On a controller that reaches the package indexes, and no node."""
    connected = {"tensorflow_report_dir": str(folder / "connected"), "tensorflow_bundle": str(folder / "bundle.tar")}
    lab.play("playbooks/plan.yml", **MODULES, tensorflow_origin="pypi", tensorflow_report_dir=str(folder / "surveyed"))
    saved = {"tensorflow_surveys": str(folder / "surveyed/surveys"), "ansible_ssh_common_args": "-F /no/such/file"}
    lab.play("playbooks/bundle.yml", **settings, **connected, **saved)
    shutil.rmtree(folder / "connected")
    return folder / "bundle.tar"


def use_bundle(lab, bundle, playbook="site.yml", succeeds=True, **settings):
    cut_off = ["unshare", "--net", "env", f"XDG_CACHE_HOME={bundle.parent}/empty"]
    return lab.finish(lab.start(playbook, before=cut_off, tensorflow_bundle=str(bundle), **settings), succeeds)


def source_bundle(lab, folder, compiler):
    """The bundle of a source build, whose own inputs are then gone; and its settings."""
    shutil.copytree(lab.state / "kit", folder / "kit", symlinks=True)
    settings = yaml.safe_load((ROOT / "molecule/lab/vars/offline_build.yml").read_text())
    settings |= {
        **MODULES,
        "tensorflow_compiler": compiler,
        "tensorflow_patches": [str(ROOT / "molecule/airgap/site.patch")],
        "tensorflow_source": str(folder / "kit/source.tar.xz"),
        "tensorflow_repository_overrides": str(folder / "kit/repositories"),
    }
    bundle = make_bundle(lab, folder, **settings)
    shutil.rmtree(folder / "kit")
    return bundle, settings


@pytest.fixture(scope="module")
def source(lab, tmp_path_factory):
    return source_bundle(lab, tmp_path_factory.mktemp("source"), "clang")


def test_the_node_has_no_route_out(lab):
    assert lab.node("island").check_output("tail -n +3 /proc/net/dev | cut -d: -f1").split() == ["lo"]


def test_a_bundle_that_is_damaged_or_lacks_something_is_refused_before_anything_changes(lab, source, tmp_path):
    bundle, settings = source
    with bundle.open("rb") as stream:
        (tmp_path / "short.tar").write_bytes(stream.read(bundle.stat().st_size // 20))
    shutil.copy(bundle, tmp_path / "altered.tar")
    with tarfile.open(bundle) as archive, (tmp_path / "altered.tar").open("r+b") as stream:
        stream.seek(next(each for each in archive if each.name.startswith("files/")).offset_data)
        stream.write(b"altered")
    before = lab.files("island")
    assert "is damaged" in use_bundle(lab, tmp_path / "short.tar", succeeds=False, **settings).output
    assert "cut short or altered" in use_bundle(lab, tmp_path / "altered.tar", succeeds=False, **settings).output
    assert (
        "was expected" in use_bundle(lab, bundle, succeeds=False, **settings, tensorflow_bundle_sha256="0" * 64).output
    )
    assert (
        "lacks the packages of"
        in use_bundle(lab, bundle, succeeds=False, **settings, tensorflow_pip_packages=["six"]).output
    )
    assert lab.files("island") == before


@pytest.fixture(scope="module")
def manifest(lab, source):
    """Of the release that the node has compiled and installed from the bundle."""
    bundle, settings = source
    use_bundle(lab, bundle, **settings)
    return json.loads(lab.node("island").check_output(f"cat {PREFIX}/releases/*/manifest.json"))


def test_the_node_compiles_and_installs_from_the_bundle_alone(lab, source, manifest):
    bundle, settings = source
    assert "ok     inference" in lab.node("island", "scientist").check_output(f"{PREFIX}/bin/tensorsmith doctor")
    assert manifest["origin"] == "source"
    assert use_bundle(lab, bundle, **settings).changed("island") == 0


def test_clang_from_conda_forge_compiled_it(lab, manifest):
    compiler = manifest["build"]["compiler"]
    assert (compiler["family"], compiler["origin"]) == ("clang", "conda-forge")
    assert lab.node("island").run(f"grep -q 'clang version 16' {LIBRARY}").succeeded
    assert not lab.node("island").exists("gcc")


def test_the_patch_is_in_the_binary_and_on_record(lab, manifest):
    assert lab.node("island").run(f"grep -q 'patched for this site' {LIBRARY}").succeeded
    assert list(manifest["build"]["source"]["patches"]) == ["site.patch"]


def test_the_modules_libraries_and_the_compilers_runtime_are_found_with_nothing_loaded(lab, manifest):
    maps = lab.node("island", "scientist").check_output(f". {PREFIX}/activate && python -c %s", LOADED)
    assert "/opt/foundation/lib/libabsl" in maps
    assert "/runtime/libstdc++.so.6" in maps
    assert f"{PREFIX}/tools/clang" not in maps
    assert manifest["build"]["modules"] == ["foundation/1.0"]


def test_nothing_leaked_in_from_the_login_environment(lab, manifest):
    written = lab.node("island").check_output("cat /var/tmp/tensorsmith-*/*/{build.log,source/.tf_configure.bazelrc}")
    assert "/leaked" not in json.dumps(manifest)
    assert "/leaked" not in written


def test_a_module_that_does_not_exist_is_refused_with_the_nearest(lab, source):
    bundle, settings = source
    before = lab.files("island")
    run = use_bundle(lab, bundle, succeeds=False, **settings | {"tensorflow_modules": ["fundation"]})
    assert "Did you mean foundation/1.0?" in run.output
    assert lab.files("island") == before


def test_what_bazel_would_download_comes_with_the_bundle(lab, tmp_path):
    """On the stand-in tree. One download has a digest, and a script fetches the other, as pip does."""
    tree, served = shutil.copytree(ROOT / "molecule/faults/tree", tmp_path / "tree"), tmp_path / "served"
    served.mkdir()
    with tarfile.open(served / "pinned.tar", "w") as archive:
        member = tarfile.TarInfo("BUILD")
        member.size = len(text := b'filegroup(name="file", srcs=["BUILD"], visibility=["//visibility:public"])')
        archive.addfile(member, io.BytesIO(text))
    (served / "BUILD").write_bytes(text)
    digest = hashlib.sha256((served / "pinned.tar").read_bytes()).hexdigest()
    (tree / "WORKSPACE").write_text(
        'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\nload("//:fetch.bzl", "fetched")\n'
        f'http_archive(name="pinned", sha256="{digest}", urls=["http://127.0.0.1:8081/pinned.tar"])\nfetched(name="loose")\n'
    )
    (tree / "BUILD").touch()
    (tree / "fetch.bzl").write_text(
        "def _fetch(context):\n"
        '    code = \'import urllib.request as r; r.urlretrieve("http://127.0.0.1:8081/BUILD", "BUILD")\'\n'
        "    if context.execute(['python3', '-c', code]).return_code:\n        fail('no route')\n"
        "fetched = repository_rule(_fetch)\n"
    )
    wrapper = tree / "tensorflow/lite/python/interpreter_wrapper/BUILD"
    wrapper.write_text(
        'genrule(name="_pywrap_tensorflow_interpreter_wrapper", srcs=["@pinned//:file", "@loose//:file"], '
        'outs=["sum"], cmd="cat $(SRCS) >$@")'
    )
    kit = {name: str(lab.state / "kit/repositories" / name) for name in ("rules_cc", "rules_java")}
    settings = {
        "tensorflow_source": str(tree),
        "tensorflow_package": "tflite_runtime",
        "tensorflow_compiler": "clang",
        "tensorflow_bazel_origin": "conda-forge",
        "tensorflow_repository_overrides": kit,
    }
    # Bazel must never have a route out. So a first try fetches the tools, a second with only loopback and the server
    # on it runs Bazel, and a third gets the release's packages. Each goes on from the one before.
    connected = {
        "tensorflow_report_dir": str(tmp_path / "connected"),
        "tensorflow_bundle": str(tmp_path / "bundle.tar"),
    }
    first = lab.play("playbooks/bundle.yml", succeeds=False, **settings, **connected, tensorflow_bazel_offline=True)
    assert "Bazel could not fetch" in first.words
    serve = (
        f'python3 -m http.server -b 127.0.0.1 -d {served} 8081 >/dev/null 2>&1 & "$@"; status=$?; kill $!; exit $status'
    )
    inside = ["nsenter", f"--net={lab.state}/island-network", "sh", "-c", serve, "sh"]
    second = lab.finish(lab.start("playbooks/bundle.yml", before=inside, **settings, **connected), succeeds=False)
    assert "cannot fetch verification's libraries" in second.words
    assert (
        "Bazel's downloads"
        not in lab.play("playbooks/bundle.yml", **settings, **connected, tensorflow_bazel_offline=True).output
    )
    use_bundle(lab, tmp_path / "bundle.tar", "playbooks/build.yml", **settings)
    key = lab.plan()["builds"][0]["key"]
    assert lab.node("island").check_output(f"ls /var/tmp/tensorsmith-scientist/{key}/fetched") == "loose"
    assert lab.node("island").file(f"{PREFIX}/wheels/{key}/build.json").exists


def test_gcc_from_conda_forge_compiles_the_real_tree_too(lab, tmp_path):
    bundle, settings = source_bundle(lab, tmp_path, "gcc")
    use_bundle(lab, bundle, **settings)
    live = json.loads(lab.node("island").file(f"{PREFIX}/nodes/island/default/manifest.json").content)
    compiler = live["build"]["compiler"]
    assert (compiler["family"], compiler["origin"]) == ("gcc", "conda-forge")
    assert "ok     inference" in lab.node("island", "scientist").check_output(f"{PREFIX}/bin/tensorsmith doctor")


def test_a_node_with_no_route_out_is_fed_through_the_controller(new_lab):
    lab = new_lab("island2")
    variants = {
        "default": {"python": "3.10"},
        "conda": {"environment": "conda", "package": "tflite_runtime", "distribution": "", "version": "2.14"},
    }
    lab.play(
        "site.yml",
        tensorflow_origin="pypi",
        tensorflow_version="2.20.0",
        tensorflow_variants=variants,
        tensorflow_downloads="controller",
    )
    user = lab.node("island2", "scientist")
    assert "ok     training" in user.check_output("/opt/tensorflow/bin/tensorsmith doctor")
    assert "ok     blas" in user.check_output("TENSORSMITH_VARIANT=conda /opt/tensorflow/bin/tensorsmith doctor")
    assert "tcmalloc" in user.check_output("/opt/tensorflow/bin/tensorsmith env")
