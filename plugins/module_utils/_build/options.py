"""What shapes a wheel, and the build key that stands for it."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from .._base.records import fingerprint
from .._base.versions import series
from .._host.distributions import System
from .._tools.compilers import Compiler

PACKAGES = ("tensorflow", "tflite_runtime")
# Bazel flags that change how a build is run or shown, and not what it makes.
_NEUTRAL = re.compile(
    r"--(no)?(jobs|disk_cache|repository_cache|distdir|(experimental_)?repository_disable_download|remote_\w+|bes_\w+"
    r"|local_\w*resources|verbose_failures|subcommands|keep_going|show_\w+|color|curses|profile|explain|announce_rc"
    r"|experimental_disk_cache_gc_\w+|build_event_\w+)(=.*)?"
)


@dataclass(frozen=True)
class Options:
    package: str = "tensorflow"
    cpu_flags: tuple[str, ...] = ()
    compiler_flags: tuple[str, ...] = ()
    libcxx: bool = False
    xla: bool = True
    system_libs: tuple[str, ...] = ()
    bazel_flags: tuple[str, ...] = ()
    cuda_capabilities: tuple[str, ...] = ()  # none makes a CPU build
    cuda_compiler: str = "nvcc"
    cuda_version: str = ""
    cudnn_version: str = ""
    tensorrt_version: str = ""
    sycl: bool = False
    mkl: bool = False
    runs_on_builder: bool = False  # whether the builder can run code that is compiled with these flags


def build_key(
    source: str,
    options: Options,
    compiler: Compiler | None,
    python: str,
    modules: tuple[str, ...],
    architecture: str,
    system: System,
    corrections: tuple[str, ...] = (),
) -> str:
    """Hashes all that shapes the wheel and nothing else: no host name, job count or path.

    `source` covers the patches and repository overrides, and `modules` are the site's, with their versions.
    `corrections` are the known incompatibilities that would make it compute wrongly. The remedies of other rows only
    let a build finish, or finish sooner, so a wheel that was made without them keeps its key.
    """
    shaping = replace(
        options,
        runs_on_builder=False,
        system_libs=tuple(sorted(set(options.system_libs))),
        cuda_capabilities=tuple(sorted(set(options.cuda_capabilities), key=float)),
        bazel_flags=tuple(flag for flag in options.bazel_flags if not _NEUTRAL.fullmatch(flag)),
    )
    # Options at their defaults are left out, so that a new option does not make every stored wheel a stranger.
    chosen = {name: value for name, value in vars(shaping).items() if value != getattr(Options, name)}
    identity = compiler.identity if compiler and compiler.origin != "hermetic" else "hermetic"
    machine = [architecture, system.name, system.glibc]
    return fingerprint([source, chosen, identity, series(python), modules, *machine, *corrections])
