"""Checks that take seconds, made before the compile that takes hours."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Sequence

from .._base.errors import Failure
from .._base.files import read_text
from .._base.process import attempt, last_lines, quoted, run
from .._source.tree import config_names
from .command import libcxx_link_flags
from .configure import RC_FILE
from .workspace import Workspace

_PROGRAM = b"#include <string>\nint main(int n, char **) { return int(std::string(n, 'x').size()) - n; }\n"
_KERNEL = "#include <string>\n__global__ void twice(float *x) { x[threadIdx.x] *= 2; }\n"


def check_compiler(workspace: Workspace) -> None:
    """Compiles and links a program with the build's flags. It is not run: it may be for a newer CPU."""
    options = workspace.request.options
    if workspace.compiler is None:
        return
    flags = [*options.cpu_flags, *options.compiler_flags, *(["-stdlib=libc++"] if options.libcxx else [])]
    output = workspace.work / "tmp/flags-check"
    output.parent.mkdir(parents=True, exist_ok=True)
    libraries = libcxx_link_flags(workspace.compiler) if options.libcxx else ["-lstdc++", "-lm"]
    command = [workspace.compiler.path, *flags, "-x", "c++", "-", "-o", str(output), *libraries]
    done = attempt(command, workspace.environment, timeout=300, stdin=_PROGRAM)
    if done.returncode != 0:
        raise Failure(
            f"{workspace.compiler} cannot build a small program with {quoted(flags) or 'no flags'}.\n"
            + last_lines(done.stderr, 5),
            "Correct tensorflow_compiler_flags or tensorflow_march, or choose another compiler.",
        )


def check_nvcc(workspace: Workspace) -> None:
    """Has a local nvcc compile a kernel for each capability, with this host compiler."""
    options, cuda = workspace.request.options, workspace.toolkits.get("cuda")
    if not (cuda and workspace.compiler and options.cuda_capabilities and options.cuda_compiler == "nvcc"):
        return
    kernel = workspace.work / "tmp/kernel-check.cu"
    kernel.write_text(_KERNEL)
    targets = [f"-gencode=arch=compute_{n},code=sm_{n}" for n in (each.replace(".", "") for each in options.cuda_capabilities)]
    run(
        [f"{cuda.path}/bin/nvcc", "-ccbin", workspace.compiler.path, *targets, "-c", kernel, "-o", kernel.with_suffix(".o")],
        f"The nvcc of {cuda} cannot compile for {', '.join(options.cuda_capabilities)} with {workspace.compiler}.",
        "Choose a CUDA that knows these capabilities and this compiler.",
        workspace.environment,
        timeout=600,
    )


def check_configs(flags: Iterable[str], known: Sequence[str]) -> None:
    for name in (flag.removeprefix("--config=") for flag in flags if flag.startswith("--config=")):
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            raise Failure(
                f"This tree has no --config={name}.",
                (f"Did you mean --config={near[0]}? " if near else "") + "The tree's .bazelrc lists those that it has.",
            )


def check_flags(workspace: Workspace, flags: Sequence[str]) -> list[str]:
    """Has Bazel itself parse the flags and expand each --config, which needs no download. Returns the command."""
    command = [*workspace.bazel, "info", "release", *flags]
    done = attempt(command, workspace.environment, workspace.root)
    if done.returncode != 0:
        if "is not defined in any .rc file" in done.stderr:
            rc = "\n".join(read_text(workspace.root / name) or "" for name in (".bazelrc", RC_FILE))
            check_configs(flags, config_names(rc))
        errors = "\n".join(re.findall(r"(?m)^(?:ERROR|FATAL).*", done.stderr)) or done.stderr
        raise Failure(
            f"Bazel {workspace.bazel_version} does not accept the build's flags.\n{last_lines(errors, 5)}",
            "Correct tensorflow_bazel_flags.",
        )
    return command
