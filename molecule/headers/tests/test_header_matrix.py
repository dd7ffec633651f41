"""Each known incompatibility that headers can show fails without its remedy, and passes with it."""

import pytest
from ansible_collections.tensorsmith.hpc.plugins.module_utils._known.table import ROWS


@pytest.mark.parametrize(
    ("version", "compiler"), [("2.14.1", "gcc-12"), ("2.16.1", "auto"), ("2.19.1", "gcc-13"), ("2.22.0", "clang-17")]
)
def test_avx512_casts_are_wrong_without_the_edit(matrix, version, compiler):
    matrix.skip_unless_it_runs("x86_64_v4")
    (planned,) = matrix.plan(version=version, compiler=compiler, march="x86_64_v4")["builds"]
    wrong = matrix.attempt(planned, "quantized_casts", "x86_64_v4", without="avx512-quantized-casts")
    assert wrong.rc == 1 and int(wrong.stdout.split()[0]) > 100, wrong.stderr
    assert matrix.attempt(planned, "quantized_casts", "x86_64_v4").stdout == "0 wrong\n"


@pytest.mark.parametrize(
    ("row", "program", "version", "compiler", "cpu"),
    [
        ("eigen-avx512fp16", "half_casts", "2.15.1", "gcc-12", "sapphirerapids"),
        ("eigen-avx512fp16", "half_casts", "2.16.1", "auto", "sapphirerapids"),
        ("eigen-avx512fp16-gcc13", "half_casts", "2.19.1", "gcc-13", "sapphirerapids"),
        ("clang-template-keyword", "async_value", "2.17.1", "clang-19", "haswell"),
    ],
)
def test_it_compiles_only_with_the_flag_and_diagnose_says_so(matrix, row, program, version, compiler, cpu):
    (planned,) = matrix.plan(version=version, compiler=compiler, march=cpu)["builds"]
    assert row in [each["name"] for each in planned["known"]]
    assert matrix.kinds(matrix.attempt(planned, program, cpu, without=row)) == list(ROWS[row].signs)
    done = matrix.attempt(planned, program, cpu)
    assert done.succeeded, done.stderr + done.stdout


@pytest.mark.parametrize(
    ("program", "version", "compiler", "cpu"),
    [
        ("quantized_casts", "2.19.1", "gcc-13", "haswell"),
        ("half_casts", "2.14.1", "gcc-12", "sapphirerapids"),
        ("half_casts", "2.18.1", "gcc-12", "sapphirerapids"),
        ("async_value", "2.19.1", "clang-19", "haswell"),
        ("half_casts", "2.19.1", "clang-17", "sapphirerapids"),
        ("half_casts", "2.20.0", "gcc-13", "sapphirerapids"),
    ],
)
def test_where_no_row_applies_nothing_fails(matrix, program, version, compiler, cpu):
    (planned,) = matrix.plan(version=version, compiler=compiler, march=cpu)["builds"]
    assert not any("fp16" in each["name"] or "template" in each["name"] for each in planned["known"])
    done = matrix.attempt(planned, program, cpu)
    assert done.succeeded, done.stderr + done.stdout


def test_gcc_15_fails_on_the_release_that_the_plan_refuses_it_for(matrix):
    planned = {"compiler": "GCC 15 (conda-forge)", "version": "2.19.1", "fixes": [], "command": []}
    assert matrix.kinds(matrix.attempt(planned, "hash_map", "haswell")) == ["gcc15"]
    assert matrix.attempt(planned | {"version": "2.20.0"}, "hash_map", "haswell").succeeded
    path = matrix.compiler(planned)["path"]
    run = matrix.lab.play("playbooks/plan.yml", succeeds=False, tensorflow_version="2.19", tensorflow_compiler=path)
    assert "known incompatibility gcc15." in run.words


def test_the_cub_of_cuda_12_9_needs_both_edits(matrix):
    accept = {"accept_nvidia_licenses": True}
    (planned,) = matrix.plan(version="2.20.0", compiler="gcc-12", cuda=True, cuda_capabilities="10.3", **accept)[
        "builds"
    ]
    assert planned["cuda"] == "12.9"
    rows = [name for name in planned["fixes"] if name.startswith("cub-")]
    gcc = matrix.compiler(planned)["path"]
    # Only the compiler: the role cuda would bring gigabytes of libraries.
    cuda, packages = "/opt/nvcc", "cuda-nvcc-tools cuda-nvcc-dev_linux-64 cuda-nvvm-impl cuda-cudart-dev cuda-cccl"
    matrix.lab.role("node", "toolchain", compiler="gcc", version="13")  # which brings micromamba
    create = "/opt/tensorflow/tools/micromamba create -qy --ssl-verify /etc/ssl/certs/ca-certificates.crt"
    matrix.node.check_output(f"{create} -p {cuda} -c conda-forge cuda-version=12.9 libcusparse-dev {packages}")
    place = "/tmp/i/third_party/gpus/cuda"  # where the tree's repository rules put CUDA's headers
    matrix.node.check_output(f"mkdir -p {place} && ln -s {cuda}/targets/x86_64-linux/include {place}/")

    def compile_with(fixes):
        flags = f"-ccbin {gcc} -std=c++17 -w --expt-relaxed-constexpr -DGOOGLE_CUDA -arch=sm_103 --ptx"
        folders = f"-I/tmp/i -I{matrix.headers('2.20.0', fixes)}"
        return matrix.node.run(f"{cuda}/bin/nvcc {flags} {folders} /shared/programs/device_prims.cu -o /tmp/prims.ptx")

    assert rows == ["cub-12-8", "cub-12-9"]
    for one in rows:
        assert matrix.kinds(compile_with([one])) == ["cub-too-new"], one
    done = compile_with(rows)
    assert done.succeeded, done.stderr
