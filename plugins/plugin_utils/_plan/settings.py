"""The `tensorflow_*` settings. This one schema drives their parsing, their reference page and the spelling check."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._base.process import redact
from ...module_utils._build.options import PACKAGES
from . import values

PREFIX = "tensorflow_"


def setting(parse: Callable[[Any], Any], default: Any, meaning: str, shown: str = "", variant: bool = True) -> Any:
    """`shown` is the default in words. `variant` says whether a variant may override the setting."""
    return dataclasses.field(
        default=default, metadata={"parse": parse, "meaning": meaning, "shown": shown, "variant": variant}
    )


@dataclass(frozen=True)
class Settings:
    version: str = setting(
        values.version("2.20.0"),
        "",
        'A version, or a series such as `"2.20"` for its newest known patch.',
        "that of the source or wheel given, else the newest known",
    )
    origin: str = setting(
        values.choice("source", "pypi", "wheel"),
        "source",
        "`source` compiles, `pypi` takes the official wheel, `wheel` takes `tensorflow_wheel`.",
    )
    package: str = setting(
        values.choice(*PACKAGES),
        "tensorflow",
        "`tensorflow`, or `tflite_runtime`, the small inference runtime from the same tree.",
    )
    prefix: str = setting(
        values.node_folder,
        "",
        "Where everything goes on a node.",
        "`/opt/tensorflow`; without root, `~/.local/opt/tensorflow`",
        variant=False,
    )
    python: str = setting(
        values.version_or_path("3.11"),
        "",
        "A Python version, or a path on the node.",
        "the newest suitable one on the node, else one is installed",
    )
    pip_packages: tuple[str, ...] = setting(
        values.requirements, (), "The site's extra Python packages for each release."
    )
    system_packages: tuple[str, ...] = setting(
        values.words,
        (),
        "The distribution's packages that builders and nodes need, such as those behind `tensorflow_system_libs`.",
    )
    modules: tuple[str, ...] = setting(
        values.words, (), "Site modules to load for the build. Their library folders are recorded for run time."
    )
    wheel: str = setting(values.location, "", "For origin `wheel`: a URL, or a file on the controller.")
    wheel_sha256: str = setting(values.sha256, "", "The digest of that wheel. A URL needs one.")
    source: str = setting(
        values.location,
        "",
        "An archive (a URL, or a file on the controller), a folder on the controller, or a git URL.",
        "the upstream release",
    )
    source_sha256: str = setting(
        values.sha256, "", "The digest of that archive. A URL needs one, unless it is a copy of the upstream archive."
    )
    source_ref: str = setting(
        values.word, "", "A branch, tag or commit. Setting it makes `tensorflow_source` a git repository."
    )
    patches: tuple[str, ...] = setting(
        values.paths, (), "Patch files on the controller, applied in order, all or none."
    )
    march: str = setting(
        lambda value: values.word(value).lower(),
        "auto",
        "A compiler's or archspec's name for a CPU. `auto` is the node's own.",
    )
    compiler: str = setting(
        values.compiler,
        "auto",
        "`auto`, `gcc`, `clang`, one with a major version (`gcc-12`), or a path on the builder.",
    )
    compiler_flags: tuple[str, ...] = setting(values.compiler_flags, (), "Extra flags for target code, such as `-O3`.")
    libcxx: bool = setting(values.switch, False, "Use LLVM's libc++. It needs Clang.")
    xla: bool | None = setting(
        values.switch_or_auto, None, "Whether XLA is built. `auto` is on where it can be.", "`auto`"
    )
    system_libs: tuple[str, ...] = setting(
        values.words, (), "Dependencies to take from the system, by their names in `TF_SYSTEM_LIBS`."
    )
    repository_overrides: tuple[tuple[str, str], ...] = setting(
        values.repositories,
        (),
        "Bazel repositories to replace: names mapped to folders on the controller, or one folder of such folders.",
    )
    bazel: str = setting(
        values.version_or_path("7.4.1"), "", "A Bazel version, or a path on the builder.", "one that the source accepts"
    )
    bazel_origin: str = setting(
        values.choice("auto", "binary", "conda-forge", "source"),
        "auto",
        "Where Bazel comes from. `auto` tries the builder's own, the official `binary`, then `conda-forge`. "
        "`source` bootstraps it.",
    )
    bazel_mirror: str = setting(
        values.word,
        "",
        "A URL laid out as `VERSION/FILE`, with each file's `.sha256` beside it.",
        "Bazel's releases on GitHub",
    )
    bazel_sha256: str = setting(values.sha256, "", "The digest of the Bazel download.", "the one published beside it")
    bazel_flags: tuple[str, ...] = setting(
        values.bazel_flags, (), "Extra flags for `bazel build`. They come last, so they win."
    )
    bazel_jobs: int = setting(values.count, 0, "Parallel compiles.", "as many as the builder's CPUs and memory allow")
    bazel_memory: int = setting(
        values.mebibytes, 0, "The memory that Bazel plans with, such as `4G`.", "all that the builder may use"
    )
    bazel_offline: bool = setting(
        values.switch,
        False,
        "Run Bazel with no network, so that a dependency that is not overridden or cached fails at once.",
    )
    cuda: bool | None = setting(
        values.switch_or_auto, None, "Whether to use NVIDIA GPUs. `auto` is on where the node has one.", "`auto`"
    )
    cuda_capabilities: tuple[str, ...] = setting(
        values.capabilities, (), "Compute capabilities to build for, such as `8.0,9.0`.", "those of the node's GPUs"
    )
    cuda_compiler: str = setting(
        values.choice("auto", "nvcc", "clang"),
        "auto",
        "What compiles device code. `auto` is Clang beside Clang, and nvcc beside GCC.",
    )
    accept_nvidia_licenses: bool = setting(
        values.switch, False, "Needed before any of NVIDIA's software is downloaded."
    )
    cuda_version: str = setting(
        values.version("12.5"), "", "The version of CUDA.", "the site's, else the nearest to the tested one that works"
    )
    cuda_path: str = setting(values.node_folder, "", "The folder of the site's CUDA, on builders and nodes.")
    cuda_archives: tuple[str, ...] = setting(
        values.paths, (), "Files of CUDA on the controller to install from: tar, RPM or deb."
    )
    cudnn_version: str = setting(
        values.version("8.9"), "", "The version of cuDNN.", "the site's, else the nearest to the tested one that works"
    )
    cudnn_path: str = setting(values.node_folder, "", "The folder of the site's cuDNN, on builders and nodes.")
    cudnn_archives: tuple[str, ...] = setting(
        values.paths, (), "Files of cuDNN on the controller to install from: tar, RPM or deb."
    )
    tensorrt: bool = setting(values.switch, False, "Whether to build with TensorRT, for 2.17 and older.")
    tensorrt_version: str = setting(
        values.version("8.6"),
        "",
        "The version of TensorRT.",
        "the site's, else the nearest to the tested one that works",
    )
    tensorrt_path: str = setting(values.node_folder, "", "The folder of the site's TensorRT, on builders and nodes.")
    tensorrt_archives: tuple[str, ...] = setting(
        values.paths, (), "Files of TensorRT on the controller to install from: tar, RPM or deb."
    )
    nvidia_origin: str = setting(
        values.choice("auto", "nvidia", "conda-forge"),
        "auto",
        "Where CUDA and cuDNN are downloaded from. `auto` tries `nvidia`, then `conda-forge`.",
    )
    nvidia_mirror: str = setting(values.word, "", "A mirror of NVIDIA's `compute` download folder.")
    nvidia_driver_packages: tuple[str, ...] = setting(
        values.words, (), "The distribution's packages of a driver, installed where the driver is missing or too old."
    )
    computecpp_path: str = setting(
        values.node_folder, "", "The folder of the site's ComputeCpp, for a SYCL build of 2.3 or older."
    )
    computecpp_archives: tuple[str, ...] = setting(
        values.paths, (), "ComputeCpp's archive on the controller, for the same."
    )
    build_dir: str = setting(
        values.node_folder, "", "Scratch space on a builder's local disk.", "`/var/tmp/tensorsmith-USER`", variant=False
    )
    conda_channel: str = setting(values.word, "conda-forge", "The name or URL of conda-forge, or of a mirror of it.")
    compatibility: str = setting(
        values.controller_path, "", "A file on the controller that extends the compatibility data."
    )
    report_dir: str = setting(
        values.controller_path,
        "reports",
        "The controller's folder for `plan.json`, `surveys/`, and wheels on their way to other nodes.",
        variant=False,
    )
    surveys: str = setting(
        values.controller_path,
        "",
        "A folder of saved surveys (`HOST.json`) to plan from, without reaching the nodes.",
        variant=False,
    )


FIELDS = {field.name: field for field in dataclasses.fields(Settings)}
# Names that are set aside for features to come. Ignoring one would give the user something other than was asked for.
UNSUPPORTED = {
    "mkl": ("false", "no", "off"),
    "profile": ("training",),
    "tune": ("false", "no", "off"),
}
KNOWN = (*FIELDS, "variants", *UNSUPPORTED)
# With one of these unreadable, nothing else about the release can be judged.
_DECISIVE = {
    "version",
    "origin",
    "package",
    "source",
    "source_ref",
    "source_sha256",
    "wheel",
    "wheel_sha256",
    "compatibility",
}


@dataclass(frozen=True)
class Parsed:
    """A host's settings, and all that is wrong with them."""

    base: Settings
    variants: dict[str, Settings]  # without those that cannot be judged
    problems: tuple[Failure, ...] = ()
    ignored: tuple[str, ...] = ()  # tensorflow_* variables that are no setting, and near none


def is_relevant(variable: str) -> bool:
    """Whether a variable is a setting, or may have been meant as one."""
    return variable.startswith(PREFIX) or (
        abs(len(variable.partition("_")[0]) - 10) <= 2 and nearest(variable) is not None
    )


def nearest(variable: str) -> str | None:
    """The setting that a name is a slip of the fingers away from."""
    distance, name = min((_edits(variable.lower(), PREFIX + name), name) for name in KNOWN)
    return PREFIX + name if distance <= (1 if len(name) <= 4 else 2) else None


def parse(variables: Mapping[str, Any]) -> Parsed:
    problems: list[Failure] = []
    given = {
        name.removeprefix(PREFIX): value
        for name, value in variables.items()
        if name.removeprefix(PREFIX) in KNOWN and name.startswith(PREFIX)
    }
    unknown = {
        name: nearest(name)
        for name in variables
        if name.removeprefix(PREFIX) not in given or not name.startswith(PREFIX)
    }
    problems += [
        Failure(f"{name} is not a setting.", f"Did you mean {near}?") for name, near in unknown.items() if near
    ]
    overrides = _variants(given.pop("variants", None), problems)
    base, broken = _apply(Settings(report_dir=values.controller_path("reports")), given, PREFIX + "{}", problems)
    variants = {}
    for name, own in overrides.items():
        settings, also_broken = _apply(base, own, f"{{}} of variant {name}", problems)
        if not ((broken - set(own)) | also_broken) & _DECISIVE:
            variants[name] = settings
    return Parsed(base, variants, tuple(problems), tuple(name for name, near in unknown.items() if not near))


def _apply(base: Settings, given: Mapping[str, Any], label: str, problems: list[Failure]) -> tuple[Settings, set[str]]:
    """`base` with the given values, and the names of those that could not be read."""
    changes: dict[str, Any] = {}
    broken = set()
    for name, value in given.items():
        what = redact(f"{label.format(name)} is {value!r}")
        if name in UNSUPPORTED:
            if value not in (None, "") and str(value).strip().lower() not in UNSUPPORTED[name]:
                problems.append(Failure(f"{what}, which this version of Tensorsmith cannot do.", "Leave it unset."))
        elif value is None or value == "":
            changes[name] = FIELDS[name].default if name != "report_dir" else base.report_dir
        else:
            try:
                changes[name] = FIELDS[name].metadata["parse"](value)
            except ValueError as error:
                problems.append(Failure(f"{what}, which cannot be used.", str(error)))
                broken.add(name)
    return dataclasses.replace(base, **changes), broken


def _variants(value: Any, problems: list[Failure]) -> dict[str, dict[str, Any]]:
    try:
        value = values.structure(value) or {"default": {}}
    except ValueError:
        value = None
    if not isinstance(value, Mapping) or not all(isinstance(own or {}, Mapping) for own in value.values()):
        problems.append(
            Failure(
                "tensorflow_variants is not a mapping of names to settings.", "Write it like {stock: {origin: pypi}}."
            )
        )
        return {}
    variants: dict[str, dict[str, Any]] = {}
    for name, own in value.items():
        if not re.fullmatch(r"[A-Za-z0-9][\w.+-]{0,63}", str(name), re.ASCII):
            problems.append(
                Failure(
                    f"{name!r} cannot name a variant.",
                    "Use letters, digits and . _ + -, and start with a letter or digit.",
                )
            )
            continue
        variants[str(name)] = {}
        for key, item in (own or {}).items():
            if key in UNSUPPORTED or (key in FIELDS and FIELDS[key].metadata["variant"]):
                variants[str(name)][key] = item
            elif key in KNOWN:
                problems.append(
                    Failure(f"Variant {name} sets {key}, which all variants share.", f"Set {PREFIX}{key} instead.")
                )
            else:
                near = nearest(PREFIX + str(key).removeprefix(PREFIX))
                hint = f"Did you mean {near.removeprefix(PREFIX)}?" if near else "docs/settings.md lists them."
                problems.append(Failure(f"Variant {name} sets {key}, which is not a setting.", hint))
    return variants


def _edits(one: str, other: str) -> int:
    """The insertions, deletions, replacements and swaps of neighbours that turn one word into the other."""
    rows = [list(range(len(other) + 1))]
    for i, a in enumerate(one, 1):
        rows.append([i])
        for j, b in enumerate(other, 1):
            cost = min(rows[i - 1][j] + 1, rows[i][j - 1] + 1, rows[i - 1][j - 1] + (a != b))
            if i > 1 and j > 1 and a == other[j - 2] and b == one[i - 2]:
                cost = min(cost, rows[i - 2][j - 2] + 1)
            rows[i].append(cost)
    return rows[-1][-1]
