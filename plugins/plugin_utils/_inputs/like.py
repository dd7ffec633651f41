"""`tensorflow_like`: the settings behind a wheel, a manifest or a .tf_configure.bazelrc, and what still differs."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...module_utils._base import limits
from ...module_utils._base.errors import Failure
from ...module_utils._base.files import locked, read_json, write_json
from ...module_utils._base.layout import newer_format
from ...module_utils._base.records import field_types, fingerprint, load
from ...module_utils._base.versions import major, numbers, series
from ...module_utils._build.configure import HARMLESS_FLAG, read_back
from ...module_utils._build.store import RECORD, BuildRecord
from ...module_utils._nvidia import traces
from .._inspection.wheel import Facts, inspect_wheel
from .._inspection.wording import differences, in_words, word
from .._settings import values
from .._settings.settings import Settings
from .cpus import oldest_with

_WANTED = limits.LIKE.remedy
_MACHINE_FLAG = re.compile(r"-m(arch|tune|cpu)=")


def borrowed_settings(settings: Settings) -> dict[str, Any]:
    path = Path(settings.like)
    if _is_wheel(path):
        found = _of_wheel(_inspected(path, settings.report_dir))
    else:
        text = _text(path)
        found = _of_record(_record(path, text)) if text.lstrip().startswith("{") else _of_bazelrc(path, text)
    if settings.origin != "source":  # This is a stock baseline beside the build.
        found = {key: found.get(key) for key in ("package", "version", "python")}
    return {key: value for key, value in found.items() if value not in (None, "", [])}


def still_differs(like: str, entry: Path, report_dir: str) -> dict[str, tuple[str, str]]:
    """Between the model and a build in the store: for each thing, the model's and the build's."""
    path = Path(like)
    ours = load(BuildRecord, read_json(entry / RECORD))
    if _is_wheel(path):
        return differences(*(in_words(_inspected(each, report_dir)) for each in (path, entry / ours.wheel)))
    text = _text(path)
    if text.lstrip().startswith("{"):
        return differences(_record_in_words(_record(path, text)), _record_in_words(ours))
    model = {key: word(value) for key, value in _of_bazelrc(path, text).items() if value not in (None, "")}
    own = {key: word(value) for key, value in _of_record(ours).items()}
    if model.get("compiler") in ("gcc", "clang"):  # The file names no version.
        own["compiler"] = own["compiler"].partition("-")[0]
    return differences(model, own)


def _is_wheel(path: Path) -> bool:
    try:
        limits.refuse_special(path)
        with path.open("rb") as stream:
            return stream.read(2) == b"PK" or path.suffix == ".whl"
    except OSError as error:
        raise Failure(
            f"tensorflow_like is {path}, which the controller cannot read: {error.strerror}.", _WANTED
        ) from None


def _text(path: Path) -> str:
    return limits.LIKE.read(path).decode("utf-8-sig", errors="replace")


def _inspected(wheel: Path, report_dir: str) -> Facts:
    """Looking into a wheel takes seconds, and every host asks, so the answer is kept."""
    status = wheel.stat()
    asked = [name for name, _kind in field_types(Facts)]
    key = fingerprint([str(wheel), status.st_size, status.st_mtime_ns, asked])
    memo = Path(report_dir, ".cache", f"wheel-{key}.json")
    with locked(memo):
        if not read_json(memo):
            write_json(memo, inspect_wheel(wheel))
        return load(Facts, read_json(memo))


def _of_wheel(facts: Facts) -> dict[str, Any]:
    family, _space, version = (facts.compiler or "").lower().partition(" ")
    sets = facts.required_instructions
    return {
        "package": facts.package,
        "version": "{}.{}.{}".format(*numbers(facts.version)),
        "python": facts.python[-1] if facts.python else None,
        "compiler": f"{family}-{major(version)}" if family else None,
        "libcxx": facts.cxx_abi == "libc++",
        "march": None if sets is None else oldest_with(facts.architecture, sets),
        "xla": facts.xla if facts.package == "tensorflow" else None,
        "mkl": facts.onednn == "openmp",
        "cuda": None if facts.cuda is None else bool(facts.cuda),
        "cuda_version": facts.cuda if facts.cuda and "." in facts.cuda else None,
        "cuda_capabilities": list(facts.capabilities or ()),
        "tensorrt": facts.tensorrt,
    }


def _record(path: Path, text: str) -> BuildRecord:
    try:
        data = json.loads(text)
        if data.get("format", 1) > BuildRecord.format:
            raise newer_format(str(path), data["format"])
        if "origin" in data and not data.get("build"):
            raise Failure(f"{path} is of a release that was not compiled here.", "Name its wheel instead.")
        return load(BuildRecord, data.get("build") or data)
    except (ValueError, TypeError, RecursionError):
        raise Failure(f"{path} is JSON, but is not a Tensorsmith manifest, or is damaged.", _WANTED) from None


def _of_record(build: BuildRecord) -> dict[str, Any]:
    options = build.options
    compiler = build.compiler
    gpu = bool(options.get("cuda_capabilities"))
    return {
        **{key: options.get(key) for key in ("package", "compiler_flags", "libcxx", "xla", "mkl", "system_libs")},
        "bazel_flags": [flag for flag in options.get("bazel_flags", ()) if "***" not in flag],
        "version": "{}.{}.{}".format(*numbers(build.wheel.split("-")[1])),
        "python": series(build.python),
        "compiler": f"{compiler.family}-{major(compiler.version)}" if compiler else "auto",
        "march": _march(options.get("cpu_flags", ())),
        "modules": list(build.modules),
        "cuda": gpu,
        **{key: options.get(key) for key in ("cuda_capabilities", "cuda_compiler", "cuda_version") if gpu},
        **{key: ".".join(options.get(key, "").split(".")[:3]) for key in ("cudnn_version", "tensorrt_version") if gpu},
        "tensorrt": bool(options.get("tensorrt_version")),
    }


def _record_in_words(build: BuildRecord) -> dict[str, str]:
    """A record has only the digests of its source and patches, so those can differ but cannot be borrowed."""
    more = {
        "compiler": str(build.compiler or "hermetic"),
        "bazel": build.bazel,
        "source": (build.source.get("commit") or build.source.get("sha256") or "")[:12],
        "patches": [f"{name} {digest[:8]}" for name, digest in build.source.get("patches", {}).items()],
    }
    return {key: word(value) for key, value in (_of_record(build) | more).items()}


def _of_bazelrc(path: Path, text: str) -> dict[str, Any]:
    rc = "\n".join(line.strip() for line in text.splitlines())
    read = read_back(rc, "2.5", [*traces.ANSWERS, "PYTHON_LIB_PATH", "HERMETIC_PYTHON_VERSION"])
    if not read["python"]:
        raise Failure(f"{path} is not a file that TensorFlow's configure wrote.", _WANTED)
    flags = [flag for flag in read["optimisation flags"].split() if flag != HARMLESS_FLAG]
    configs = read["accelerator"].split()
    gpu = traces.in_answers(read)
    compiler = read["clang"] or gpu.compiler
    numbered = re.search(r"(?:gcc|clang|llvm)-(\d+)", compiler)
    python = re.search(r"python(3\.\d+)", f"{read['python']} {read['PYTHON_LIB_PATH']}")
    return {
        "python": read["HERMETIC_PYTHON_VERSION"] or (python[1] if python else None),
        "compiler": ("clang" if "clang" in compiler else "gcc") + (f"-{numbered[1]}" if numbered else ""),
        "march": _march(flags) or ("x86_64" if any(flag.startswith("-m") for flag in flags) else None),
        "compiler_flags": [flag for flag in flags if not _MACHINE_FLAG.match(flag)],
        "xla": read["xla"] == "on" if re.search(r"(?m)^build (--config=xla|--define.with_xla)", rc) else None,
        "mkl": bool(re.search(r"(?m)^build --config=mkl$", rc)) or None,
        "system_libs": read["system libraries"].replace(",", " ").split(),
        "cuda": any(config.startswith("cuda") for config in configs),
        "cuda_version": gpu.cuda if "." in gpu.cuda else None,
        "cuda_capabilities": list(values.capabilities(gpu.capabilities)) if gpu.capabilities else None,
        "tensorrt": "tensorrt" in configs,
    }


def _march(flags: Iterable[str]) -> str | None:
    """`native` was that machine's CPU, which the file does not name. The nearest meaning is each node's own."""
    named = [found[1] for flag in flags if (found := re.match(r"-m(?:arch|cpu)=([^+]+)", flag))]
    return named[-1] if named and named[-1] != "native" else "auto" if named else None
