"""All that a mirror which is curated by hand must hold for a plan, whatever the nodes have already."""

from __future__ import annotations

import importlib.metadata
from collections.abc import Iterator

from ...module_utils._base.errors import Failure
from ...module_utils._base.process import redact
from ...module_utils._nvidia import install_toolkit as toolkit
from ...module_utils._profiles.profile_setup import FROM_CONDA
from ...module_utils._tools import mkl
from ...module_utils._tools.installers import MICROMAMBA
from ...module_utils._verify.verify import CHECK_LIBRARIES
from .._choose.releases import toolkit_orders
from .._model.model import Build, NodeVariant, Plan
from .downloads import Download, all_downloads

PYPI = "The Python index"
CONDA = "conda-forge, each with its dependencies"
OTHER = "Other downloads"


def mirror_list(plan: Plan) -> dict[str, list[str]]:
    found: dict[str, set[str]] = {PYPI: set(), CONDA: set(), OTHER: set()}
    for build in plan.builds:
        for variant in {each.node.node_class: each for each in build.variants}.values():
            for place, line in _needs(build, variant):
                found[place].add(redact(line))
    return {place: sorted(lines) for place, lines in found.items() if lines}


def as_text(needs: dict[str, list[str]]) -> str:
    return "\n".join(f"# {place}\n" + "".join(f"{line}\n" for line in lines) for place, lines in needs.items())


def _needs(build: Build, variant: NodeVariant) -> Iterator[tuple[str, str]]:
    architecture = variant.node.survey.architecture
    yield PYPI, f"uv=={importlib.metadata.version('uv')}  # for {architecture}, unless the controller is of that kind"
    yield from ((PYPI, f"{line}  # for verification") for line in CHECK_LIBRARIES)
    yield from _locked(variant)
    in_conda = [each for each in all_downloads(build, variant) if each.kind == "conda"]
    if in_conda or (variant.lock and variant.lock.conda):
        yield CONDA, f"{MICROMAMBA}  # for {architecture}"
        yield CONDA, "pip  # with its dependencies, as micromamba adds it to any Python"
    yield from ((CONDA, _conda_line(each)) for each in in_conda)
    for order in toolkit_orders(variant.node, variant, False, True):
        if not order.files:
            yield _toolkit(order.request, architecture)
    if build.recipe and variant.inputs.source:
        yield OTHER, f"{variant.inputs.source.location}  # the source"
        yield OTHER, f"Bazel {build.recipe.setup.bazel}  # official, or from conda-forge"
        yield OTHER, f"What the build {build.key} fetches  # Only Bazel can tell, so use tensorsmith.hpc.bundle."


def _toolkit(request: toolkit.ToolkitRequest, architecture: str) -> tuple[str, str]:
    if request.name == "mkl":
        return PYPI, f"{mkl.requirement(request.version)}  # with its dependencies"
    try:
        return CONDA, f"{' '.join(toolkit.conda_specs(request))}  # for {architecture}, or NVIDIA's own files"
    except Failure:  # There is none on conda-forge.
        return OTHER, f"{request.name} {request.version}  # NVIDIA's own files, for {architecture}"


def _locked(variant: NodeVariant) -> Iterator[tuple[str, str]]:
    if variant.lock is None:
        yield PYPI, f"The packages of {variant.subject}  # Plan where an index has them, to resolve them."
        return
    for package in variant.lock.packages:
        if package.direct:
            yield OTHER, f"{package.url}  # {package.name}"
        else:
            built = "" if package.is_wheel else ", and what its build requires"
            yield PYPI, f"{package.name}=={package.version} --hash=sha256:{package.sha256}  # {package.file}{built}"
    yield from ((CONDA, f"{spec}  # for {variant.lock.architecture}") for spec in variant.lock.conda)


def _conda_line(download: Download) -> str:
    specs = download.arguments["specs"]
    unless = ", unless the distribution has tcmalloc" if list(specs) == FROM_CONDA[1] else ""
    return f"{' '.join(specs)}  # for {download.target.architecture}{unless}"
