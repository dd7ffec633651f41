import json

import pytest

RECIPE = "--extra-vars=@molecule/lab/vars/offline_build.yml"
PREFIX = "/home/scientist/.local/opt/tensorflow"
LIBRARY = f"{PREFIX}/releases/*/env/lib/python3.11/site-packages/tflite_runtime/_pywrap*.so"
LOADED = "import tflite_runtime.interpreter; print(open('/proc/self/maps').read())"


@pytest.fixture(scope="module")
def manifest(lab):
    return json.loads(lab.node("node").check_output(f"cat {PREFIX}/releases/*/manifest.json"))


def test_clang_from_conda_forge_compiled_it(lab, manifest):
    assert (manifest["build"]["compiler"]["family"], manifest["build"]["compiler"]["origin"]) == (
        "clang",
        "conda-forge",
    )
    assert lab.node("node").run(f"grep -q 'clang version 16' {LIBRARY}").succeeded
    assert not lab.node("builder").exists("gcc")


def test_the_patch_is_in_the_binary_and_on_record(lab, manifest):
    assert lab.node("node").run(f"grep -q 'patched for this site' {LIBRARY}").succeeded
    assert list(manifest["build"]["source"]["patches"]) == ["site.patch"]


def test_the_modules_libraries_and_the_compilers_runtime_are_found_with_nothing_loaded(lab, manifest):
    maps = lab.node("node", "scientist").check_output(f". {PREFIX}/activate && python -c %s", LOADED)
    assert "/opt/foundation/lib/libabsl" in maps
    assert "/runtime/libstdc++.so.6" in maps
    assert manifest["build"]["modules"] == ["foundation/1.0"]


def test_nothing_leaked_in_from_the_login_environment(lab, manifest):
    assert "/leaked" not in json.dumps(manifest)
    assert "/leaked" not in lab.node("builder").check_output(
        "cat /var/tmp/tensorsmith-*/*/{build.log,source/.tf_configure.bazelrc}"
    )


def test_a_module_that_does_not_exist_is_refused_with_the_nearest(lab):
    before = lab.files("node")
    run = lab.play("site.yml", RECIPE, succeeds=False, tensorflow_modules=["fundation"])
    assert "Did you mean foundation/1.0?" in run.output
    assert lab.files("node") == before
