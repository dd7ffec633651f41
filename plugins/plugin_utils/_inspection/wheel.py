"""How a wheel was built, read from its files."""

from __future__ import annotations

import contextlib
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils._base import limits
from ...module_utils._base.errors import Failure
from ...module_utils._base.versions import numbers
from ...module_utils._nvidia import traces
from ...module_utils._nvidia.fatbins import read_gpu_code
from ...module_utils._nvidia.gpu_code import Kernels, gpus_served
from ...module_utils._nvidia.wheel_libraries import core_libraries
from .binaries import Evidence

_WANTED = "Name a Linux wheel of TensorFlow or tflite_runtime."


@dataclass(frozen=True)
class Facts:
    """None means that it could not be told, and `unknown` then says why. Empty means that the wheel has none."""

    distribution: str
    package: str
    version: str
    python: tuple[str, ...]
    architecture: str
    compiler: str | None = None
    cxx_abi: str | None = None
    glibc: str | None = None
    required_instructions: tuple[str, ...] | None = None
    dispatched_instructions: tuple[str, ...] | None = None
    maths_libraries: tuple[str, ...] = ()
    onednn: str | None = None  # This is none, contractions, threadpool or openmp.
    xla: bool | None = None
    cuda: str | None = None
    cudnn: str | None = None
    tensorrt: bool | None = None
    capabilities: tuple[str, ...] | None = None
    gpu_code: tuple[Kernels, ...] = ()
    runs_on: dict[str, str] = field(default_factory=dict)  # Each capability has the driver that its PTX needs, if any.
    unknown: dict[str, str] = field(default_factory=dict)


def package_of(distribution: str) -> str:
    """What a distribution lets one import. Empty for something else altogether."""
    name = distribution.lower().replace("_", "-")
    if name.startswith("tflite-runtime"):
        return "tflite_runtime"
    pattern = r"(\w+-)?(tensorflow|tf-nightly)(-(cpu|gpu|mkl|rocm|aarch64|avx512|intel|aws|macos))*"
    return "tensorflow" if re.fullmatch(pattern, name) else ""


def inspect_wheel(path: Path) -> Facts:
    with _opened(path) as wheel:
        return _facts(path, wheel)


def gpu_code_of(path: Path) -> tuple[Kernels, ...]:
    with _opened(path) as wheel, core_libraries(wheel) as libraries:
        return read_gpu_code(libraries)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        limits.refuse_special(path)
        with zipfile.ZipFile(path) as wheel:
            limits.ARCHIVE_MEMBERS.check(len(wheel.infolist()), path)
            yield wheel
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise Failure(f"{path} is not a wheel, or is damaged.", _WANTED) from None
    except (struct.error, IndexError, KeyError):
        raise Failure(f"{path} holds a damaged library.", "Get a complete copy of the wheel.") from None
    except OSError as error:
        remedy = "Its libraries are unpacked to /var/tmp: free some space there." if path.is_file() else _WANTED
        raise Failure(f"Cannot read {path}: {error.strerror}.", remedy) from None


def _facts(path: Path, wheel: zipfile.ZipFile) -> Facts:
    metadata = _text(wheel, r"[^/]+\.dist-info/METADATA")
    tags = _text(wheel, r"[^/]+\.dist-info/WHEEL")
    name, version = (_first(rf"(?m)^{key}: *(\S+)", metadata) for key in ("Name", "Version"))
    if not (name and version and tags):
        raise Failure(f"{path} is an archive, but not a wheel.", _WANTED)
    if not package_of(name):
        raise Failure(f"{path} is a wheel of {name}, which is not TensorFlow.", _WANTED)
    platforms = sorted(set(re.findall(r"(?m)^Tag: *\S+-(\S+)", tags)))
    evidence = _evidence(wheel) if any("linux" in each or each == "any" for each in platforms) else Evidence()
    if not evidence.architecture:
        raise Failure(f"{path} is for {', '.join(platforms)}, and holds no Linux build of TensorFlow.", _WANTED)

    unknown = {"compiler_flags": "a binary does not record them"}
    decoded = bool(evidence.required["functions"])
    required = set(evidence.required) - {"functions"}
    lite = package_of(name) == "tflite_runtime"
    parts = evidence.built_in
    named = lite or not evidence.stripped  # With names, a missing symbol shows that a part is missing.
    values = {
        "compiler": (next(iter(evidence.compilers), None), "no compiler has signed its libraries"),
        "cxx_abi": (next((abi for abi, _count in evidence.abis.most_common(1)), None), "no symbol shows it"),
        "glibc": (max(evidence.glibc, key=numbers, default=None), "it asks for no version"),
        "required_instructions": (
            tuple(sorted(required)) if decoded else None,
            evidence.undecoded or "it names no functions",
        ),
        "dispatched_instructions": (
            tuple(sorted(set(evidence.dispatched) - required - {"functions"})) if decoded else None,
            evidence.undecoded or "it names no functions",
        ),
        "onednn": (_onednn(evidence) if named or "onednn kernels" in parts else None, "its symbols are stripped"),
        "xla": ("xla" in parts if named or "xla" in parts else None, "its symbols are stripped"),
        **_gpu(wheel, lite),
    }
    unknown |= {key: reason for key, (value, reason) in values.items() if value is None}
    built_in = [each for each in ("Eigen", "XNNPACK", "ruy", "Arm Compute Library") if each in parts]
    return Facts(
        distribution=name,
        package=package_of(name),
        version=version,
        python=tuple(sorted({f"3.{minor}" for minor in re.findall(r"(?m)^Tag: *cp3(\d+)-", tags)}, key=numbers)),
        architecture=evidence.architecture,
        maths_libraries=(*built_in, *sorted(evidence.linked)),
        gpu_code=evidence.gpu_code,
        runs_on=gpus_served(evidence.gpu_code),
        unknown=unknown,
        **{key: value for key, (value, _reason) in values.items()},  # type: ignore[arg-type]
    )


def _evidence(wheel: zipfile.ZipFile) -> Evidence:
    evidence = Evidence()
    with core_libraries(wheel) as libraries:
        for library in libraries:
            evidence.add(library)
        evidence.gpu_code = read_gpu_code(libraries)
    return evidence


def _onednn(evidence: Evidence) -> str:
    if "onednn kernels" not in evidence.built_in:
        return "contractions" if "onednn" in evidence.built_in else "none"
    return "openmp" if any("omp" in name for name in evidence.linked) else "threadpool"


def _gpu(wheel: zipfile.ZipFile, lite: bool) -> dict[str, tuple[object, str]]:
    build_info = _text(wheel, r".*/python/platform/build_info\.py")
    cuda_config = _text(wheel, r".*/cuda/cuda_config\.h")
    built = traces.Built() if lite else traces.in_wheel(build_info, cuda_config)
    return {name: (value, "the wheel does not record it") for name, value in built._asdict().items()}


def _text(wheel: zipfile.ZipFile, pattern: str) -> str:
    name = next(filter(re.compile(pattern).fullmatch, wheel.namelist()), None)
    if name is None:
        return ""
    size = wheel.getinfo(name).file_size
    limits.WHEEL_TEXT.check(size, f"{name} in {wheel.filename}")
    with wheel.open(name) as content:
        return content.read(size).decode(errors="replace")


def _first(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""
