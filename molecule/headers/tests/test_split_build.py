"""Objects for a class's CPU and for the baseline can be linked together, and each safeguard of that is needed."""

import re
import shlex

import pytest
from planned_flags import KERNEL, OTHER_FILE, flags_of

# Every header that asks for an instruction set beyond the baseline, and why two answers can be linked together.
REVIEWED = {
    r"(.*/)?Eigen/": "The alignment is pinned, and the hot files have their own evaluators.",
    r".*/fixedpoint/": "Eigen's vector code for quantized types, which only those evaluators call.",
    r"tensorflow/core/kernels/": "Only hot files use these.",
    r"external/ducc/": "Only its own files, which are hot, use its vectors.",
    r"external/gemmlowp/": "Only hot files use it.",
    r".*/platform_strings_computed\.h": "It makes a text of the flags.",
    r"(.*/)?absl/(base/prefetch|container/internal/raw_hash_set)\.h": "Other instructions give the same result.",
    r"(.*/)?absl/(crc|random)/internal/": "Other instructions give the same result.",
    r"(.*/)?google/protobuf/io/coded_stream\.h": "Other instructions give the same result.",
    r".*/xxhash\.h": "Other instructions give the same result.",
    r"external/XNNPACK/": "No file of it is hot, and TensorFlow calls its C interface.",
    r"xla/pjrt/transpose_kernels\.h": "No hot file includes it.",
    r"external/(boringssl|highwayhash|skcms|(com_google_)?highway|jpegxl)/": "These choose their code at run time.",
}


def compile_command(matrix, planned, flags, program):
    include = matrix.headers(planned["version"], [])
    compiler = matrix.compiler(planned)["path"]
    return [compiler, "-std=c++17", "-O2", "-w", *flags, f"-I{include}", f"/shared/programs/{program}.cc"]


def linked_together(matrix, planned, kernel_flags):
    """What the baseline's object and the kernel each report. The baseline's comes first, so its copies are kept."""
    baseline = compile_command(matrix, planned, flags_of(planned, OTHER_FILE), "two_kinds")
    kernel = compile_command(matrix, planned, [*kernel_flags, "-DHOT"], "two_kinds")
    link = [baseline[0], "/tmp/baseline.o", "/tmp/kernel.o", "-o", "/tmp/program", "-lstdc++", "-lm", "-pthread"]
    for command in ([*baseline, "-c", "-o", "/tmp/baseline.o"], [*kernel, "-c", "-o", "/tmp/kernel.o"], link):
        matrix.node.check_output(shlex.join(command))
    return matrix.node.run("/tmp/program").stdout.splitlines()


@pytest.mark.parametrize(("version", "compiler"), [("2.14.1", "clang-16"), ("2.22.0", "gcc-12")])
def test_a_kernel_keeps_its_own_code_only_under_its_own_names(matrix, version, compiler):
    matrix.skip_unless_it_runs("haswell")
    (planned,) = matrix.plan(version=version, compiler=compiler, march="haswell")["builds"]
    kernel_flags = flags_of(planned, KERNEL)
    right = ["128 0 0", "128 1 1"]  # the struct's bytes, and whether each product used fused multiply-add
    assert linked_together(matrix, planned, kernel_flags) == right
    with_shared_names = [flag for flag in kernel_flags if not flag.endswith("_tuned")]
    assert linked_together(matrix, planned, with_shared_names) != right


@pytest.mark.parametrize(
    ("version", "compiler", "path", "safeguard", "complaint"),
    [
        ("2.14.1", "gcc-12", OTHER_FILE, "-DEIGEN_MAX_STATIC_ALIGN_BYTES=64", "the struct has another size"),
        ("2.22.0", "clang-16", OTHER_FILE, "-DEIGEN_MAX_ALIGN_BYTES=64", "the heap has another alignment"),
        ("2.21.0", "clang-16", KERNEL, "-U__AVX512FP16__", "a half goes in another register"),
        ("2.22.0", "gcc-12", KERNEL, "-U__AVX512FP16__", "a half goes in another register"),
    ],
)
def test_types_agree_only_with_each_safeguard(matrix, version, compiler, path, safeguard, complaint):
    (planned,) = matrix.plan(version=version, compiler=compiler, march="sapphirerapids")["builds"]

    def check(flags):
        return matrix.node.run(shlex.join([*compile_command(matrix, planned, flags, "shared_types"), "-fsyntax-only"]))

    for each in (KERNEL, OTHER_FILE):
        done = check(flags_of(planned, each))
        assert done.succeeded, done.stderr
    assert complaint in check([flag for flag in flags_of(planned, path) if flag != safeguard]).stderr


def test_a_half_needs_no_safeguard_before_2_21(matrix):
    (planned,) = matrix.plan(version="2.20.0", compiler="gcc-12", march="sapphirerapids")["builds"]
    assert not any("avx512fp16" in flag.lower() for flag in flags_of(planned, KERNEL))
    done = matrix.attempt(planned, "shared_types", "sapphirerapids")
    assert done.succeeded, done.stderr


@pytest.mark.parametrize("version", ["2.14.1", "2.17.1", "2.20.0", "2.21.0", "2.22.0"])
def test_no_other_header_asks_which_cpu_it_is_for(matrix, version):
    (planned,) = matrix.plan(version="2.20.0", compiler="gcc-12", march="sapphirerapids")["builds"]

    def macros(flags):
        command = [matrix.compiler(planned)["path"], *flags, "-dM", "-E", "-xc++", "/dev/null"]
        return set(re.findall(r"(?m)^#define (__\w+)", matrix.node.check_output(shlex.join(command))))

    beyond_baseline = macros(flags_of(planned, KERNEL)) | macros(["-march=znver3"])
    beyond_baseline -= macros(flags_of(planned, OTHER_FILE))
    assert {"__AVX2__", "__AVX512F__", "__AES__"} <= beyond_baseline
    names = "|".join([*sorted(beyond_baseline), r"EIGEN_VECTORIZE_(AVX2|AVX512\w*|FMA)"])
    search = shlex.join(["grep", "-rlwE", names, "."])
    found = matrix.node.check_output(f"cd {matrix.headers(version, [])} && {search}").split()
    headers = [path.removeprefix("./") for path in found]
    assert "tensorflow/core/kernels/sparse_matmul_op.h" in headers
    assert [path for path in headers if not any(re.match(pattern, path) for pattern in REVIEWED)] == []
