"""Decides, for one node at a time, what one of its variants is."""

from __future__ import annotations

import re
from dataclasses import replace

from ...module_utils._base.errors import Failure
from ...module_utils._base.versions import numbers
from ...module_utils._host.machine import cpu_flags
from ...module_utils._release.history import variant_of
from .._inputs.compatibility import SeriesSupport
from .._inputs.cpus import choose_target
from .._inputs.inputs import Inputs, Wheel
from .._model.model import FindingsCollector, Node, NodeVariant
from .._settings.settings import Is, Settings, names_of
from .gpus import with_gpu
from .known import report_unavoidable
from .mkl import check_mkl
from .pins import clashes
from .pythons import choose_python, usable_pythons
from .toolkits import toolkits_for

_COMPILE_INSTEAD = "Compile it for this node, with tensorflow_origin: source."
_OLD_MANYLINUX = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}


def node_variant(node: Node, name: str, inputs: Inputs, findings: FindingsCollector) -> NodeVariant | None:
    """A choice that is refused is replaced by a harmless one, so that the later checks still run and report."""
    settings = node.host.settings.variants[name]
    support = inputs.support
    target = node.cpu
    if settings.origin == "source":
        with findings.noting(node.name):
            target = choose_target(settings.march, node.cpu, node.survey.cpu)
    if support is None:
        return None
    made_for, with_fix = usable_pythons(settings, inputs, support)
    python = interpreter = made_for[-1]
    with findings.noting(node.name):
        python, interpreter = choose_python(node, settings, inputs, support)
    with findings.noting(node.name):
        if inputs.wheel:
            _check_wheel(node, inputs.wheel)
        elif not inputs.source:
            _check_official_wheel(node, settings, inputs.version, support)
    if python in with_fix:
        findings.warn(
            [node.name],
            f"TensorFlow {inputs.version} was not made for Python {python}. A known fix is applied to its source.",
        )
    # With several variants, a setting may be meant for another one.
    if len(set(map(variant_of, node.host.settings.variants))) == 1:
        _note_unused(node, settings, findings)
    variant = NodeVariant(
        node=node,
        name=name,
        settings=settings,
        inputs=inputs,
        support=support,
        python=python,
        interpreter=interpreter,
        target=target,
    )
    try:
        check_mkl(variant)
    except Failure as failure:
        findings.refuse([node.name], failure)
        variant = replace(variant, settings=replace(settings, mkl=False))
    with findings.noting(node.name):
        with_chain = with_gpu(variant, findings)
        toolkits_for(node, with_chain, to_build=False)
        variant = with_chain
    report_unavoidable(variant.rows, variant, [node.name], findings)
    asked = *settings.pip_packages, *settings.compiled_packages, *settings.constraint_lines
    own = (
        f"{settings.distribution or settings.package}=={inputs.version}{'.*' if inputs.version.count('.') < 2 else ''}"
    )
    for clash in clashes(asked, (*variant.pins, own), f"{settings.package} {inputs.version}", dict(settings.asked_by)):
        findings.refuse([node.name], clash)
    return variant


def _note_unused(node: Node, settings: Settings, findings: FindingsCollector) -> None:
    origin = settings.origin
    unused = [
        f"tensorflow_{name}" for name in names_of(Is.SOURCE_ONLY) if getattr(settings, name) != getattr(Settings, name)
    ]
    if unused and origin != "source":
        findings.warn([node.name], f"Origin {origin} compiles nothing, so this has no effect: {', '.join(unused)}.")
    if settings.xla is False and origin != "source":
        findings.warn([node.name], f"Origin {origin} compiles nothing, so tensorflow_xla cannot take XLA out.")
    if settings.distribution and origin != "pypi":
        findings.warn([node.name], f"tensorflow_distribution has no effect on origin {origin}.")
    if settings.wheel and origin != "wheel":
        remedy = "Set tensorflow_origin: wheel, or leave tensorflow_wheel unset."
        findings.refuse([node.name], Failure(f"tensorflow_wheel is set, but the origin is {origin}.", remedy))


def _check_official_wheel(node: Node, settings: Settings, version: str, support: SeriesSupport) -> None:
    survey = node.survey
    if settings.package == "tflite_runtime":
        return
    if survey.architecture not in support.wheel:
        raise Failure(f"There is no official {survey.architecture} wheel of TensorFlow {version}.", _COMPILE_INSTEAD)
    if lacking := sorted(set(support.wheel[survey.architecture]) - cpu_flags(survey.cpu)):
        raise Failure(
            f"The official wheel of {version} needs {', '.join(lacking)}, which this CPU lacks.", _COMPILE_INSTEAD
        )
    if numbers(survey.system.glibc) < numbers(support.wheel["glibc"]):
        raise Failure(
            f"The official wheel of {version} needs glibc {support.wheel['glibc']}, and this node has "
            f"{survey.system.glibc}.",
            "Use an older release. Never replace a node's glibc.",
        )


def _check_wheel(node: Node, wheel: Wheel) -> None:
    def fits(platform: str) -> bool:
        found = re.fullmatch(rf"(linux|manylinux\d+|manylinux_(\d+)_(\d+))_{node.survey.architecture}", platform)
        if not found:
            return platform == "any"
        floor = f"{found.group(2)}.{found.group(3)}" if found.group(2) else _OLD_MANYLINUX.get(found.group(1), "0")
        return numbers(floor) <= numbers(node.survey.system.glibc)

    platforms = sorted({tag.platform for tag in wheel.tags})
    if not any(map(fits, platforms)):
        raise Failure(
            f"The wheel is for {', '.join(platforms)}, and this node is {node.survey.architecture} with glibc "
            f"{node.survey.system.glibc}.",
            "Name a wheel that was built for this node.",
        )
