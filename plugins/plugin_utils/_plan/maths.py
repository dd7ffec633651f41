"""What `tensorflow_mkl` and `tensorflow_blas` come to for one release on one node."""

from __future__ import annotations

from pathlib import Path

from ...module_utils._base.errors import Failure
from ...module_utils._base.layout import Prefix
from ...module_utils._base.versions import numbers
from ...module_utils._build.command import has_mkl_config
from ...module_utils._provision import mkl
from .model import Wish


def blas_of(wish: Wish) -> str:
    settings = wish.settings
    if settings.environment != "conda":
        return ""
    return settings.blas if settings.blas != "auto" else "mkl" if settings.mkl else "openblas"


def mkl_request(wish: Wish) -> mkl.Request:
    """The site's oneMKL, else one to install."""
    node, settings = wish.node, wish.settings
    site = node.software(settings.modules).mkl.get(node.path(settings.mkl_path) if settings.mkl_path else "MKLROOT")
    if settings.mkl_path and site is None:
        raise mkl.no_mkl(f"tensorflow_mkl_path, {settings.mkl_path},")
    return mkl.Request(site.version, site.path) if site else mkl.Request(settings.mkl_version or mkl.VERSION)


def mkl_root(wish: Wish) -> str:
    return str(mkl.home_of(Prefix(Path(wish.node.prefix)), mkl_request(wish))) if wish.settings.mkl else ""


def check_maths(wish: Wish) -> None:
    settings, architecture = wish.settings, wish.node.survey.architecture
    if (settings.mkl or settings.blas == "mkl") and architecture != "x86_64":
        raise mkl.not_on(architecture)
    if settings.blas != "auto" and settings.environment != "conda":
        raise Failure(
            f"tensorflow_blas is {settings.blas}, but in a venv NumPy brings its own OpenBLAS.",
            "Set tensorflow_environment: conda, or leave tensorflow_blas unset.",
        )
    if not settings.mkl:
        return
    if settings.package == "tflite_runtime":
        raise Failure("tflite_runtime uses neither MKL nor oneDNN.", "Set tensorflow_mkl: false.")
    if settings.origin == "pypi" and numbers(wish.inputs.version) < (2, 5, 0) and not _is_intels(wish):
        raise Failure(
            f"The official wheel of {wish.inputs.version} has no oneDNN kernels, so tensorflow_mkl would do nothing.",
            "Set tensorflow_distribution: intel-tensorflow, or compile with tensorflow_origin: source.",
        )
    mkl_request(wish)


def mkl_effect(wish: Wish) -> str:
    """In words, for the plan."""
    source = wish.inputs.source
    if (source and has_mkl_config(source.tree)) or _is_intels(wish):
        old = numbers(wish.inputs.version) < (2, 4, 0)
        kernels = (
            "MKL-DNN on the MKL-ML and OpenMP that it bundles" if old else "oneDNN on Intel OpenMP, which is preloaded"
        )
        effect = (
            f"{'Built with --config=mkl' if source else 'An OpenMP build'}: {kernels}. Untuned, it may be the slower."
        )
    else:
        effect = "The wheel's own oneDNN kernels are switched on."
    numpy = "NumPy uses MKL." if blas_of(wish) == "mkl" else "NumPy keeps OpenBLAS."
    return f"{effect}\noneMKL {mkl_request(wish).version} is at MKLROOT; TensorFlow itself does not use it. {numpy}"


def _is_intels(wish: Wish) -> bool:
    return wish.settings.origin == "pypi" and wish.settings.distribution.startswith("intel-")
