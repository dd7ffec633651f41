"""Reads what configure's file or a wheel says about CUDA. Each has changed its words with the years."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from .._base.versions import numbers

CLANG_PATH = "CLANG_CUDA_COMPILER_PATH"
GCC_PATH = "GCC_HOST_COMPILER_PATH"
_CAPABILITIES = ("TF_CUDA_COMPUTE_CAPABILITIES", "HERMETIC_CUDA_COMPUTE_CAPABILITIES")
_VERSION = ("TF_CUDA_VERSION", "HERMETIC_CUDA_VERSION")
# These are the variables of .tf_configure.bazelrc that `in_answers` reads.
ANSWERS = (*_CAPABILITIES, *_VERSION, CLANG_PATH, GCC_PATH)


class Configured(NamedTuple):
    """Each field is empty if configure's file does not have it."""

    compiler: str
    cuda: str
    capabilities: str


class Built(NamedTuple):
    """Each field is None if the wheel does not record it."""

    cuda: str | None = ""
    cudnn: str | None = ""
    tensorrt: bool | None = False
    capabilities: tuple[str, ...] | None = ()


def in_answers(answers: Mapping[str, str]) -> Configured:
    def first(*names: str) -> str:
        return next((answers[name] for name in names if answers[name]), "")

    return Configured(first(CLANG_PATH, GCC_PATH), first(*_VERSION), first(*_CAPABILITIES))


def in_wheel(build_info: str, cuda_config: str) -> Built:
    """From the text of the two files that the build generates."""

    def stated(key: str) -> str:
        found = re.search(rf"\b{key}(?:_number)?['\"]?\s*[,=:]\s*(\[.*?\]|'[^']*'|\w+)", build_info)
        return found[1].strip("'") if found else ""

    def defined(pattern: str) -> str:
        found = re.search(f"#define {pattern}", cuda_config)
        return found[1] if found else ""

    if stated("is_cuda_build") == "False":
        return Built()
    listed = defined("TF_CUDA(?:_COMPUTE)?_CAPABILITIES (.*)") or stated("cuda_compute_capabilities")
    capabilities = sorted({".".join(pair) for pair in re.findall(r"(\d+)\.?(\d)", listed)}, key=numbers)
    return Built(
        cuda=defined('TF_CUDA_VERSION "(.+)"') or stated("cuda_version") or None,
        cudnn=defined('TF_CUDNN_VERSION "(.+)"') or stated("cudnn_version") or None,
        tensorrt={"True": True, "False": False}.get(stated("is_tensorrt_build")),
        capabilities=tuple(capabilities) or None,
    )
