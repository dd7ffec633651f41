"""Bazel's arguments for every era of TensorFlow. The plan shows what the builder runs, as both call this."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._base.versions import major, numbers, series
from .._provision.compilers import Compiler
from .._source.tree import PIP_PACKAGE, Tree
from . import accelerator
from .options import Options

LITE_TARGET = "//tensorflow/lite/python/interpreter_wrapper:_pywrap_tensorflow_interpreter_wrapper"
# Bazel empties the environment of each action. These are how a site module tells a compiler about its libraries.
COMPILER_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH")
BAZEL_SERVER_MIB = 2048
COMPILE_JOB_MIB = 2048


@dataclass(frozen=True)
class Setup:
    """The builder's side of a build."""

    bazel: str  # versions
    python: str
    compiler: Compiler | None
    jobs: int
    memory_mib: int
    module_variables: tuple[str, ...] = ()
    repositories: dict[str, str] = field(default_factory=dict)
    cache_dir: str = ""
    remote_cache: str = ""


def compile_jobs(cpus: int, memory_mib: int) -> int:
    """Parallel compiles that fit in memory: an out-of-memory kill costs more than an idle core."""
    return max(1, min(cpus, (memory_mib - BAZEL_SERVER_MIB) // COMPILE_JOB_MIB))


def target(tree: Tree, options: Options) -> str:
    if options.package == "tflite_runtime":
        return LITE_TARGET
    return f"//{PIP_PACKAGE}:{'wheel' if tree.wheel_target else 'build_pip_package'}"


def has_mkl_config(tree: Tree) -> bool:
    """A tree that has not been read yet is taken to have it."""
    return "mkl" in tree.configs or not tree.configs


def build_arguments(tree: Tree, options: Options, setup: Setup) -> list[str]:
    return ["build", *flags(tree, options, setup), target(tree, options)]


def flags(tree: Tree, options: Options, setup: Setup) -> list[str]:
    """The user's flags win over ours, but for the few that one more --config would undo by accident."""
    final, variables = accelerator.final_flags(tree, options, setup.compiler)
    return [
        "--config=opt",
        *_package(tree, options, setup),
        *compiler_flags(tree, options, setup),
        *(f"--override_repository={name}={path}" for name, path in sorted(setup.repositories.items())),
        *resource_flags(setup),
        *cache_flags(setup),
        "--verbose_failures",
        *options.bazel_flags,
        *final,
        *(_repository_variable(setup, name, value) for name, value in variables.items()),
    ]


def resource_flags(setup: Setup) -> list[str]:
    if numbers(setup.bazel) >= (7, 1, 0):
        limits = [f"--local_resources=cpu={setup.jobs}", f"--local_resources=memory={setup.memory_mib}"]
    else:
        limits = [f"--local_cpu_resources={setup.jobs}", f"--local_ram_resources={setup.memory_mib}"]
    return [f"--jobs={setup.jobs}", *limits]


def cache_flags(setup: Setup) -> list[str]:
    local = [f"--disk_cache={setup.cache_dir}/disk", f"--repository_cache={setup.cache_dir}/repositories"]
    return local * bool(setup.cache_dir) + [f"--remote_cache={setup.remote_cache}"] * bool(setup.remote_cache)


def compiler_flags(tree: Tree, options: Options, setup: Setup) -> list[str]:
    # --copt reaches target code only. configure's CC_OPT_FLAGS would reach host tools too, which then die of an
    # illegal instruction on a builder older than the target.
    found = [f"--copt={flag}" for flag in (*options.cpu_flags, *options.compiler_flags)]
    if major(setup.bazel) < 6:  # some of these trees compile host tools with the target's flags unless told not to
        found.append("--distinct_host_configuration=true")
    for name in COMPILER_VARIABLES:
        if name in setup.module_variables:
            found += [f"--action_env={name}", *([f"--host_action_env={name}"] if major(setup.bazel) >= 4 else [])]
    compiler = setup.compiler
    if compiler is None or compiler.origin == "hermetic":
        return found

    if tree.hermetic_cc:
        found.append("--config=clang_local")
    found.append(_repository_variable(setup, "CC", compiler.path))
    if compiler.runtime_dir:  # tools that the build compiles and then runs must find this compiler's libstdc++
        found += _both("linkopt", f"-Wl,-rpath,{compiler.runtime_dir}")
    if compiler.family == "clang" and major(compiler.version) >= 16:  # the bundled upb makes this warning an error
        found += _both("copt", "-Wno-gnu-offsetof-extensions")
    if compiler.lld:  # TensorFlow's version scripts name symbols that do not exist, which lld refuses from 16 on
        found += _both("linkopt", "-Wl,--undefined-version")
    if compiler.family == "gcc" and major(compiler.version) < 13 and numbers(tree.version) >= (2, 18, 0):
        found.append("--define=xnn_enable_avxvnniint8=false")  # XNNPACK compiles these kernels for every target
    if options.libcxx:
        # As variables, because Bazel learns the standard library's include folders from them.
        variables = {
            "BAZEL_CXXOPTS": "-stdlib=libc++",
            "BAZEL_LINKOPTS": "-lm",
            "BAZEL_LINKLIBS": ":".join(libcxx_link_flags(compiler)),
        }
        found += [_repository_variable(setup, name, value) for name, value in variables.items()]
    return found


def libcxx_link_flags(compiler: Compiler) -> list[str]:
    return [*([f"-L{compiler.runtime_dir}"] if compiler.runtime_dir else []), "-lc++", "-lm"]


def _package(tree: Tree, options: Options, setup: Setup) -> list[str]:
    found = []
    if tree.pythons:  # without this, the wheel is for the tree's favourite Python, whatever configure was told
        found += [f"--repo_env={name}_PYTHON_VERSION={series(setup.python)}" for name in ("TF", "HERMETIC")]
    if options.package == "tflite_runtime":
        unused = [f"--config={name}" for name in ("noaws", "nogcp", "nohdfs", "nonccl") if name in tree.configs]
        return [*found, "--config=monolithic", *unused, "--copt=-O3"]
    if options.mkl and has_mkl_config(tree):
        found.append("--config=mkl")
    if tree.wheel_target:
        found.append("--repo_env=WHEEL_NAME=tensorflow")
    if tree.wheel_type:
        found.append("--repo_env=ML_WHEEL_TYPE=release")
    return found


def _repository_variable(setup: Setup, name: str, value: str) -> str:
    return f"--{'repo_env' if major(setup.bazel) >= 1 else 'action_env'}={name}={value}"


def _both(option: str, value: str) -> list[str]:
    return [f"--{option}={value}", f"--host_{option}={value}"]
