"""Bazel's arguments for every era of TensorFlow. The plan shows what the builder runs, as both call this."""

from __future__ import annotations

import platform
from dataclasses import dataclass, field, replace

from .._base.network import split_login
from .._base.versions import major, numbers, series
from .._known.model import Facts, both
from .._known.table import rows_for
from .._nvidia import build_flags as accelerator
from .._source.tree import PIP_PACKAGE, Tree
from .._tools.build_options import Options
from .._tools.find_compilers import Compiler
from . import hot_files, remote
from .known import build_facts, cpu_flags, cpu_remedies, remedy_flags, repository_variable

LITE_TARGET = "//tensorflow/lite/python/interpreter_wrapper:_pywrap_tensorflow_interpreter_wrapper"
# Bazel empties the environment of each action. These are how a site module tells a compiler about its libraries.
COMPILER_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH")
# configure puts these in the environment of every action, and so in its key. Their folder changes with the tree's
# requirements. No action of a tree with its own Python reads them, and naming one with no value takes it out again.
CONFIGURED_PYTHON_VARIABLES = ("PYTHON_BIN_PATH", "PYTHON_LIB_PATH")
# With these rules, all extensions are one library, and the target of tflite_runtime gives only a .py that loads it.
FIRST_WITH_PYWRAP_RULES = (2, 19, 0)
BAZEL_SERVER_MIB = 2048
COMPILE_JOB_MIB = 2048


@dataclass(frozen=True)
class Setup:
    """The builder's side of a build."""

    bazel: str  # This field and the next are versions.
    python: str
    compiler: Compiler | None
    jobs: int
    memory_mib: int
    module_variables: tuple[str, ...] = ()
    repositories: dict[str, str] = field(default_factory=dict)
    cache_dir: str = ""
    remote_cache: str = ""
    remote_executor: str = ""
    remote_jobs: int = 0
    architecture: str = field(default_factory=platform.machine)
    # The compiler failed on these kernel sets. It is None until the builder has tried.
    lacks: tuple[str, ...] | None = None
    mirror_flags: tuple[str, ...] = ()
    tls_flags: tuple[str, ...] = ()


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
        *setup.mirror_flags,
        "--verbose_failures",
        *options.bazel_flags,
        *final,
        *(repository_variable(setup.bazel, name, value) for name, value in variables.items()),
    ]


def resource_flags(setup: Setup) -> list[str]:
    if numbers(setup.bazel) >= (7, 1, 0):
        limits = [f"--local_resources=cpu={setup.jobs}", f"--local_resources=memory={setup.memory_mib}"]
    else:
        limits = [f"--local_cpu_resources={setup.jobs}", f"--local_ram_resources={setup.memory_mib}"]
    jobs = max(setup.jobs, setup.remote_jobs) if setup.remote_executor else setup.jobs
    return [f"--jobs={jobs}", *limits]


def cache_flags(setup: Setup) -> list[str]:
    found = []
    if setup.cache_dir:
        found += [f"--disk_cache={setup.cache_dir}/disk", f"--repository_cache={setup.cache_dir}/repositories"]
    if setup.remote_cache:
        found.append(f"--remote_cache={split_login(setup.remote_cache)[0]}")
    if setup.remote_executor:
        found += remote.executor_flags(setup.remote_executor)
    return [*found, *setup.tls_flags]


def facts_of(tree: Tree, options: Options, setup: Setup) -> Facts:
    facts = build_facts(tree.version, options, setup.compiler, setup.architecture, setup.python, setup.bazel)
    return facts if setup.lacks is None else replace(facts, lacks=setup.lacks)


def compiler_flags(tree: Tree, options: Options, setup: Setup) -> list[str]:
    facts = facts_of(tree, options, setup)
    remedies = remedy_flags(facts, tree)
    if hot_files.can_split(facts, options):
        # The remedies for this class's CPU stay out of the other files too, or no other class could share those.
        for_this_cpu = cpu_remedies(facts)
        class_flags = [*options.cpu_flags, *(flag.removeprefix("--copt=") for flag in for_this_cpu)]
        found = hot_files.split_flags(facts, class_flags)
        remedies = [flag for flag in remedies if flag not in for_this_cpu]
    else:
        found = cpu_flags(options.cpu_flags, rows_for(facts))
    found += [f"--copt={flag}" for flag in options.compiler_flags]
    # Some of these trees compile host tools with the target's flags unless told not to.
    if major(setup.bazel) < 6 and not options.runs_on_builder:
        found.append("--distinct_host_configuration=true")
    found += remedies
    for name in COMPILER_VARIABLES:
        if name in setup.module_variables:
            found += [f"--action_env={name}", *([f"--host_action_env={name}"] if major(setup.bazel) >= 4 else [])]
    compiler = setup.compiler
    if compiler is None or compiler.origin == "hermetic":
        return found

    if tree.hermetic_cc:
        found.append("--config=clang_local")
    found.append(repository_variable(setup.bazel, "CC", compiler.path))
    if compiler.runtime_dir:  # Tools that the build compiles and then runs must find this compiler's libstdc++.
        found += both("linkopt", f"-Wl,-rpath,{compiler.runtime_dir}")
    if options.libcxx:
        # As variables, because Bazel learns the standard library's include folders from them.
        variables = {
            "BAZEL_CXXOPTS": "-stdlib=libc++",
            "BAZEL_LINKOPTS": "-lm",
            "BAZEL_LINKLIBS": ":".join(libcxx_link_flags(compiler)),
        }
        found += [repository_variable(setup.bazel, name, value) for name, value in variables.items()]
    return found


def libcxx_link_flags(compiler: Compiler) -> list[str]:
    return [*([f"-L{compiler.runtime_dir}"] if compiler.runtime_dir else []), "-lc++", "-lm"]


def _package(tree: Tree, options: Options, setup: Setup) -> list[str]:
    found = []
    if tree.pythons:  # Without this, the wheel is for the tree's favourite Python, whatever configure was told.
        found += [f"--repo_env={name}_PYTHON_VERSION={series(setup.python)}" for name in ("TF", "HERMETIC")]
        found += [f"--action_env={name}" for name in CONFIGURED_PYTHON_VARIABLES]
    if options.package == "tflite_runtime":
        if numbers(tree.version) >= FIRST_WITH_PYWRAP_RULES:
            found.append("--repo_env=USE_PYWRAP_RULES=")  # Any other value, even 0, switches them on.
        unused = [f"--config={name}" for name in ("noaws", "nogcp", "nohdfs", "nonccl") if name in tree.configs]
        return [*found, "--config=monolithic", *unused, "--copt=-O3"]
    if options.mkl and has_mkl_config(tree):
        found.append("--config=mkl")
    if tree.wheel_target:
        found.append("--repo_env=WHEEL_NAME=tensorflow")
    if tree.wheel_type:
        found.append("--repo_env=ML_WHEEL_TYPE=release")
    return [*found, *accelerator.wheel_flags(tree, options)]
