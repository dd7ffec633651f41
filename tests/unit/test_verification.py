"""Each check must be able to fail. The libraries here are compiled for the purpose by a real compiler."""

import platform
import shutil
import struct
import subprocess
import types

import numpy
import pytest
from _release import numerics
from _release.instructions import arm_sets, sets_used
from _release.libraries import shared_libraries, unresolved
from _release.verify import judge_instructions

needs_gcc = pytest.mark.skipif(not shutil.which("g++") or platform.machine() != "x86_64", reason="needs g++ on x86_64")
# Ordinary code, beside a kernel that is compiled for AVX-512 whatever the flags, as TensorFlow's dependencies have.
CODE = """
namespace tflite { void Axpy(float *y, const float *x, int *n) {
  for (int i = 0; i < 4096; i++) { y[i] += 3 * x[i]; n[i] *= 7; } } }
namespace ruy { __attribute__((target("avx512f,avx2,fma"))) void Kernel(float *y) {
  for (int i = 0; i < 4096; i++) y[i] = y[i] * y[i] + 1; } }
"""
HASWELL = {"ssse3", "sse4_1", "sse4_2", "avx", "avx2", "fma", "bmi2", "f16c"}


def compile_library(path, *flags, code=CODE):
    subprocess.run(
        ["g++", "-O3", "-shared", "-fPIC", "-x", "c++", "-", "-o", path, *flags], input=code, text=True, check=True
    )
    return path


@needs_gcc
@pytest.mark.parametrize(
    ("march", "built_for", "passed", "words"),
    [
        ("haswell", ["avx", "avx2", "fma"], True, "uses avx avx2 fma"),
        ("x86-64", [], True, "only the base set"),
        ("x86-64", ["avx", "avx2", "fma"], False, "built with avx, avx2, fma, but its code has none"),
        ("sandybridge", ["avx", "avx2", "fma"], False, "built with avx2, fma, but"),
        ("knl", [], False, "needs avx512f"),
    ],
)
def test_instructions_are_judged_on_a_haswell(tmp_path, march, built_for, passed, words):
    flags = ["-mavx512f", "-mprefer-vector-width=512"] if march == "knl" else [f"-march={march}"]
    check = judge_instructions(
        sets_used([compile_library(tmp_path / "a.so", *flags)], "x86_64", built_for), HASWELL, built_for
    )
    assert check.passed == passed
    assert words in check.detail


@pytest.mark.parametrize(
    ("word", "sets"),
    [
        (0x8B010000, set()),
        (0x4E21CC00, set()),
        (0x2598E3E0, {"sve"}),
        (0xB8E10001, {"atomics"}),
        (0x4E829420, {"asimddp"}),
    ],
    ids=["add", "fmla", "ptrue", "ldaddal", "sdot"],
)
def test_arm_instructions_are_told_apart(word, sets):
    assert arm_sets(struct.pack("<I", word)) == sets


@needs_gcc
def test_a_missing_library_or_symbol_version_is_named(tmp_path):
    site, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    site.mkdir()
    elsewhere.mkdir()

    def helper(version):
        (tmp_path / "map").write_text(f"{version} {{ global: *; }};")
        compile_library(
            elsewhere / "libhelper.so", f"-Wl,--version-script={tmp_path}/map", code="int help() { return 1; }"
        )

    helper("NEW_2")
    user = compile_library(
        site / "user.so", f"-L{elsewhere}", "-lhelper", code="int help(); int use() { return help(); }"
    )
    compile_library(site / "fine.so")
    bare, libraries = {"PATH": "/usr/bin:/bin"}, shared_libraries(site)
    with_helper = {**bare, "LD_LIBRARY_PATH": str(elsewhere)}
    assert unresolved(libraries, bare) == {user: ["libhelper.so"]}
    assert unresolved(libraries, with_helper) == {}
    helper("OLD_1")
    assert unresolved(libraries, with_helper) == {user: [f"NEW_2 in {elsewhere}/libhelper.so"]}


@pytest.mark.parametrize(
    "spoil",
    [lambda c: c * 1.001, lambda c: c * numpy.nan, lambda c: c[:-1], lambda c: numpy.hstack([c[:, :-1], c[:, :1]])],
)
def test_a_wrong_product_fails(spoil):
    """A stand-in for a miscompiled TensorFlow."""
    assert "within" in numerics.matmul(types.SimpleNamespace(matmul=lambda a, b: a @ b))
    with pytest.raises(ArithmeticError):
        numerics.matmul(types.SimpleNamespace(matmul=lambda a, b: spoil(a @ b)))
