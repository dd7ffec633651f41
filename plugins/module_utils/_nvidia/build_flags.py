"""What a CUDA or SYCL build adds to configure's answers, to what must be read back, and to Bazel's flags."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from .._base.errors import Failure
from .._base.versions import major, numbers, series
from .._known.gpu_rows import GENERATED_PTX_ONLY
from .._known.table import ROWS
from .._source.tree import Tree
from .._tools.build_options import Options
from .._tools.find_compilers import Compiler
from .find_toolkits import TITLES, Toolkit
from .gpu_code import COMPILED, Kernels, with_ptx_of_newest
from .traces import CLANG_PATH, GCC_PATH


def expected_code(version: str, capabilities: Sequence[str]) -> tuple[Kernels, ...]:
    """The GPU code that a build for these capabilities gets."""
    if _ptx_displaces_machine_code(version):
        return (Kernels(COMPILED, tuple(capabilities)),)
    return with_ptx_of_newest(capabilities)


def capability_list(tree: Tree, capabilities: Sequence[str]) -> str:
    """As the tree writes them. Each gets machine code. The newest also gets PTX, where the tree can give it both.

    Listing sm_80 beside compute_80 is no way to get both: NCCL's device link gives the two outputs one name.
    """
    ordered = sorted(set(capabilities), key=numbers)
    if numbers(tree.version) < (2, 3, 0):
        return ",".join(ordered)
    names = [f"sm_{each.replace('.', '')}" for each in ordered]
    if not _ptx_displaces_machine_code(tree.version):
        names[-1] = names[-1].replace("sm_", "compute_")
    return ",".join(names)


def _ptx_displaces_machine_code(version: str) -> bool:
    return version in (ROWS[GENERATED_PTX_ONLY].when.release or ())


def capability_variable(tree: Tree) -> str:
    return f"{'HERMETIC' if tree.hermetic_cuda else 'TF'}_CUDA_COMPUTE_CAPABILITIES"


def check(tree: Tree, options: Options, compiler: Compiler | None, toolkits: Mapping[str, Toolkit]) -> None:
    if "computecpp" in toolkits and (options.cuda_capabilities or not tree.sycl):
        raise Failure(
            f"TensorFlow {tree.version} cannot be built with ComputeCpp here.", "It needs 2.3 or older, and no CUDA."
        )
    if "tensorrt" in toolkits and not (tree.tensorrt and options.cuda_capabilities):
        raise Failure(
            f"TensorFlow {tree.version} cannot be built with TensorRT here.", "It needs 2.17 or older, and CUDA."
        )
    if not options.cuda_capabilities:
        return
    for name in ("cuda", "cudnn"):
        if name not in toolkits and not tree.hermetic_cuda:
            raise Failure(
                f"TensorFlow {tree.version} needs a local {TITLES[name]} for a GPU build.",
                f"Give its folder in toolkits.{name}.",
            )
    if tree.hermetic_cuda and (
        bare := [each.path for each in toolkits.values() if not os.path.isdir(f"{each.path}/lib")]
    ):
        raise Failure(
            f"TensorFlow {tree.version} looks for {bare[0]}/lib, which is not there.",
            "Link lib to lib64, or let Bazel download it.",
        )
    if compiler and options.cuda_compiler == "clang" and compiler.family != "clang":
        raise Failure("Clang is to compile device code, but the compiler is GCC.", "Name a Clang in `compiler`.")


def recorded(
    tree: Tree, options: Options, compiler: Compiler | None, toolkits: Mapping[str, Toolkit]
) -> dict[str, str]:
    """The answers that configure copies into its file under their own names."""
    if compiler and "computecpp" in toolkits:
        folder, name = os.path.split(compiler.path)
        cxx = name.replace("clang", "clang++") if compiler.family == "clang" else name.replace("gcc", "g++")
        host = {"HOST_C_COMPILER": compiler.path, "HOST_CXX_COMPILER": os.path.join(folder, cxx)}
        return {**host, "COMPUTECPP_TOOLKIT_PATH": toolkits["computecpp"].path}
    if not options.cuda_capabilities:
        return {}
    found = {capability_variable(tree): capability_list(tree, options.cuda_capabilities)}
    if compiler:
        found[CLANG_PATH if compiler.family == "clang" else GCC_PATH] = compiler.path
    if tree.hermetic_cuda:
        versions = {"HERMETIC_CUDA_VERSION": options.cuda_version, "HERMETIC_CUDNN_VERSION": options.cudnn_version}
        local = {f"LOCAL_{name.upper()}_PATH": toolkit.path for name, toolkit in toolkits.items()}
        return {**found, **{name: value for name, value in versions.items() if value}, **local}
    return {
        **found,
        "TF_CUDA_VERSION": series(toolkits["cuda"].version),
        **{f"TF_{name.upper()}_VERSION": str(major(each.version)) for name, each in toolkits.items() if name != "cuda"},
        # This replaces the places where configure would look. NVIDIA's packages of 10.1 put cuBLAS under /usr.
        "TF_CUDA_PATHS": ",".join([*(toolkit.path for toolkit in toolkits.values()), "/usr"]),
    }


def switches(options: Options, compiler: Compiler | None, toolkits: Mapping[str, Toolkit]) -> dict[str, str]:
    """The answers that configure turns into --config lines."""
    cuda = bool(options.cuda_capabilities)
    sycl = "computecpp" in toolkits
    chosen = {
        "TF_NEED_CUDA": cuda,
        "TF_CUDA_CLANG": cuda and compiler is not None and compiler.family == "clang",
        "TF_NEED_TENSORRT": "tensorrt" in toolkits,
        "TF_NEED_OPENCL_SYCL": sycl,
        "TF_NEED_COMPUTECPP": sycl,
    }
    return {name: str(int(value)) for name, value in chosen.items()}


def unused_answers(options: Options, compiler: Compiler | None) -> dict[str, str]:
    """configure insists on a GCC for a GPU build, though the hermetic toolchain uses none. Any file will do."""
    return {GCC_PATH: os.devnull} if options.cuda_capabilities and compiler is None else {}


def configs(answers: Mapping[str, str]) -> list[str]:
    """The --config lines that these switches must give."""
    names = {"TF_NEED_TENSORRT": "tensorrt", "TF_NEED_OPENCL_SYCL": "sycl"}
    names["TF_NEED_CUDA"] = "cuda_clang" if answers["TF_CUDA_CLANG"] == "1" else "cuda"
    return sorted(config for name, config in names.items() if answers[name] == "1")


def wheel_flags(tree: Tree, options: Options) -> list[str]:
    """As in the official wheels, NCCL is loaded from NVIDIA's Python package. Otherwise it would be compiled in."""
    return ["--repo_env=TF_NCCL_USE_STUB=1"] if options.cuda_capabilities and tree.hermetic_cuda else []


def final_flags(tree: Tree, options: Options, compiler: Compiler | None) -> tuple[list[str], dict[str, str]]:
    """Flags and repository variables that must follow every other --config, each of which would reset them."""
    if not options.cuda_capabilities:
        return [], {}
    hermetic = compiler is None or compiler.origin == "hermetic"
    clang = compiler is None or compiler.family == "clang"
    # The tree's configure writes this only for a Clang on the node.
    flags = ["--config=cuda_clang"] if hermetic else []
    if clang and options.cuda_compiler == "nvcc":
        flags.append("--config=nvcc_clang")
    if tree.hermetic_cc and not hermetic:
        flags.append("--crosstool_top=@local_config_cuda//crosstool:toolchain")
    # cuda_clang sets a capability list of its own, and in some releases switches TensorRT on.
    variables = {capability_variable(tree): capability_list(tree, options.cuda_capabilities)}
    if not tree.hermetic_cuda:
        return flags, {**variables, "TF_NEED_TENSORRT": str(int(bool(options.tensorrt_version)))}
    versions = {"HERMETIC_CUDA_VERSION": options.cuda_version, "HERMETIC_CUDNN_VERSION": options.cudnn_version}
    return [*flags, "--config=cuda_wheel"], {**variables, **{name: value for name, value in versions.items() if value}}
