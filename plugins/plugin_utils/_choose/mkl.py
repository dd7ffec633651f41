"""What `tensorflow_mkl` and `tensorflow_blas` come to for one release on one node."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...module_utils._base.errors import Failure
from ...module_utils._base.layout import Prefix
from ...module_utils._base.versions import numbers
from ...module_utils._bazel.command import has_mkl_config
from ...module_utils._known.table import ROWS
from ...module_utils._tools import mkl
from .._model.model import NodeVariant


def blas_of(variant: NodeVariant) -> str:
    settings = variant.settings
    if settings.environment != "conda":
        return ""
    return settings.blas if settings.blas != "auto" else "mkl" if settings.mkl else "openblas"


def mkl_request(variant: NodeVariant) -> mkl.MklRequest:
    """The site's oneMKL, else one to install."""
    node = variant.node
    settings = variant.settings
    site = node.software(settings.modules).mkl.get(node.path(settings.mkl_path) if settings.mkl_path else "MKLROOT")
    if settings.mkl_path and site is None:
        raise mkl.no_mkl(f"tensorflow_mkl_path, {settings.mkl_path},")
    return mkl.MklRequest(site.version, site.path) if site else mkl.MklRequest(settings.mkl_version or mkl.VERSION)


def mkl_root(variant: NodeVariant) -> str:
    return str(mkl.home_of(Prefix(Path(variant.node.prefix)), mkl_request(variant))) if variant.settings.mkl else ""


def check_mkl(variant: NodeVariant) -> None:
    settings = variant.settings
    architecture = variant.node.survey.architecture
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
    if settings.origin == "pypi" and numbers(variant.inputs.version) < (2, 5, 0) and not _is_intels(variant):
        raise Failure(
            f"The official wheel of {variant.inputs.version} has no oneDNN kernels, "
            "so tensorflow_mkl would do nothing.",
            "Set tensorflow_distribution: intel-tensorflow, or compile with tensorflow_origin: source.",
        )
    mkl_request(variant)


def mkl_effect(variant: NodeVariant) -> str:
    """In words, for the plan."""
    source = variant.inputs.source
    if source and ROWS["onednn-openmp-xla"].when.holds(replace(variant.facts, architecture="x86_64", mkl=True)):
        effect = (
            "Built with --config=mkl, but with oneDNN on TensorFlow's own threads: OpenMP does not compile with XLA."
        )
    elif (source and has_mkl_config(source.tree)) or _is_intels(variant):
        old = numbers(variant.inputs.version) < (2, 4, 0)
        kernels = (
            "MKL-DNN on the MKL-ML and OpenMP that it bundles" if old else "oneDNN on Intel OpenMP, which is preloaded"
        )
        effect = (
            f"{'Built with --config=mkl' if source else 'An OpenMP build'}: {kernels}. Without tuning, this build "
            "may be slower than the default one."
        )
    else:
        effect = "The wheel's own oneDNN kernels are switched on."
    numpy = "NumPy uses MKL." if blas_of(variant) == "mkl" else "NumPy keeps OpenBLAS."
    return f"{effect}\noneMKL {mkl_request(variant).version} is at MKLROOT; TensorFlow itself does not use it. {numpy}"


def _is_intels(variant: NodeVariant) -> bool:
    return variant.settings.origin == "pypi" and variant.settings.distribution.startswith("intel-")
