"""Chooses a CUDA, cuDNN and TensorRT that agree with the release, the node's GPUs and its driver."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Sequence

from packaging.requirements import Requirement

from ...module_utils._base.errors import Busy, Failure
from ...module_utils._base.versions import major, numbers, series
from ...module_utils._host.devices import Devices, driver_fault
from ...module_utils._known.table import rows_for
from ...module_utils._release.chain import Chain, runs_on
from ...module_utils._tools.toolkit import license_needed
from ...module_utils._tools.toolkits import TITLES, same_cuda
from .compatibility import Catalog, Cuda, Limits, Release
from .model import FindingsCollector, NodeVariant
from .toolkits import from_wheels, named_toolkit, site_toolkits

_CPU_INSTEAD = "set tensorflow_cuda: false for this host"
_FORWARD_FROM = (418, 0, 0)  # the first driver that a forward-compatibility package works with


def with_gpu(variant: NodeVariant, findings: FindingsCollector) -> NodeVariant:
    """The variant with its chain, if it is for GPUs."""
    settings, devices, catalog = variant.settings, variant.node.survey.devices, variant.inputs.catalog
    if catalog is None or not _wants_gpu(variant, findings):
        if settings.tensorrt and settings.cuda is False:
            raise Failure(
                "tensorflow_tensorrt is on, and tensorflow_cuda is off.", "TensorRT needs CUDA: change one of them."
            )
        return variant
    tensorrt = _tensorrt(variant)
    if devices.fault and not settings.nvidia_driver_packages:
        problem, remedy = driver_fault(devices)
        gres = "Ask Slurm for a GPU: put --gres=gpu:1 in tensorflow_slurm_options. " * bool(settings.slurm_node)
        raise Busy(problem, f"{gres}{remedy} Or {_CPU_INSTEAD}.")
    if devices.gpus and not devices.selectors:
        raise Busy(
            "MIG is on, but there is no instance to compute on.", "Create one (nvidia-smi mig -cgi), or switch MIG off."
        )

    capabilities = _capabilities(variant, devices)
    cuda = _cuda(variant, catalog, capabilities)
    chain = Chain(cuda.series, _cudnn(variant, cuda), cuda.driver, capabilities, tensorrt, _compat(devices, cuda))
    upgrade = bool(devices.fault) or not _driver_runs(devices, cuda)
    variant = dataclasses.replace(
        variant, gpu=chain, driver_packages=settings.nvidia_driver_packages if upgrade else ()
    )
    if from_wheels(variant) and not settings.accept_nvidia_licenses:
        raise license_needed("CUDA or cuDNN")
    if settings.xla and not variant.xla:
        raise Failure("XLA cannot be built for capability 3.0.", "Leave tensorflow_xla unset.")
    for warning in _warnings(variant, chain, cuda, devices):
        findings.warn([variant.node.name], warning)
    return variant


def installed_cudnn(variant: NodeVariant) -> tuple[str, bool]:
    """The cuDNN that the release will run with, and whether the index may give a newer one."""
    own, catalog = variant.gpu.cudnn if variant.gpu else "", variant.inputs.catalog
    if not (catalog and from_wheels(variant) and variant.release.gpu_wheel.newest_cudnn):
        return own, False
    limits = [pin.specifier for pin in map(Requirement, variant.pins) if pin.name.startswith("nvidia-cudnn")]
    allowed = [name for name, full in catalog.cudnn.items() if all(full in each for each in limits)]
    return (max(allowed, key=numbers, default=own), False) if limits else (own, True)


def _wants_gpu(variant: NodeVariant, findings: FindingsCollector) -> bool:
    settings, survey = variant.settings, variant.node.survey
    if settings.computecpp_path or settings.computecpp_archives:
        if not (variant.inputs.source and variant.inputs.source.tree.sycl):
            raise Failure(
                f"TensorFlow {variant.inputs.version} from {settings.origin} cannot use ComputeCpp.",
                'It needs a source build of "2.3" or older.',
            )
        if settings.cuda:
            raise Failure("ComputeCpp and CUDA exclude each other.", "Put each in a variant of its own.")
        return False
    if settings.cuda is False or (settings.cuda is None and not survey.devices.present):
        return False
    if settings.package == "tflite_runtime":
        reason = "tflite_runtime has no CUDA support."
    elif settings.origin == "pypi" and survey.architecture != "x86_64":
        reason = f"The official {survey.architecture} wheel has no CUDA support."
    elif settings.origin == "pypi" and re.search(r"cpu|intel", settings.distribution):
        reason = f"{settings.distribution} has no CUDA support."
    elif "tensorflow_cpu" in settings.wheel:
        reason = "A tensorflow_cpu wheel has no CUDA support."
    else:
        return True
    if settings.cuda:
        raise Failure(reason, f"Compile the full package from source, or {_CPU_INSTEAD}.")
    findings.warn([variant.node.name], f"{reason} The GPUs stay unused.")
    return False


def _capabilities(variant: NodeVariant, devices: Devices) -> tuple[str, ...]:
    if not variant.inputs.source:
        least = variant.release.gpu_wheel.least_capability
        if too_old := [gpu for gpu in devices.gpus if gpu.capability and numbers(gpu.capability) < numbers(least)]:
            raise Failure(
                f"The wheel of {variant.inputs.version} needs capability {least}, and the {too_old[0].name} has "
                f"{too_old[0].capability}.",
                f"{_other_release(variant, devices.capabilities)}Compile it with tensorflow_origin: source, or "
                f"{_CPU_INSTEAD}.",
            )
        return (least,)
    chosen = variant.settings.cuda_capabilities
    if not chosen and not (devices.gpus and all(gpu.capability for gpu in devices.gpus)):
        raise Failure(
            "This node's compute capability cannot be found out.", "Set tensorflow_cuda_capabilities, such as 8.0,9.0."
        )
    if left_out := [each for each in devices.capabilities if chosen and not runs_on(chosen, each)]:
        raise Failure(
            f"tensorflow_cuda_capabilities is {','.join(chosen)}, which this node's {left_out[0]} GPU cannot run.",
            f"Add {left_out[0]}, or leave it unset.",
        )
    return chosen or devices.capabilities


def _cuda(variant: NodeVariant, catalog: Catalog, capabilities: tuple[str, ...]) -> Cuda:
    """The site's if it works, else the nearest to the tested one that does."""
    allowed, source = variant.release.cuda, variant.inputs.source
    fixed = _fixed_version(variant, "cuda")
    if not source:  # a wheel was made for one CUDA
        if fixed and not from_wheels(variant) and not same_cuda(fixed, allowed.prefer):
            raise Failure(
                f"The wheel of {variant.inputs.version} is for CUDA {allowed.prefer}, not {fixed}.",
                "Leave CUDA's settings unset.",
            )
        options = [catalog.cuda[allowed.prefer]]
    else:
        at_hand = {
            series(toolkit.version) for toolkit in site_toolkits(variant.node, variant, "cuda") if toolkit.complete
        }
        options = sorted(
            (cuda for cuda in catalog.cuda.values() if cuda.series in allowed),
            key=lambda cuda: (cuda.series not in at_hand, not cuda.download, _gap(cuda.series, allowed.prefer)),
        )
    working = [cuda for cuda in options if not _fault(variant, cuda, capabilities)]
    if source and fixed:
        _check_allowed(variant, "cuda", fixed, allowed, working[0].series if working else allowed.prefer)
        if fixed not in catalog.cuda:
            raise Failure(
                f"CUDA {fixed} is not in the compatibility data.",
                f'Use "{allowed.prefer}", or describe it in a tensorflow_compatibility file.',
            )
        options = [catalog.cuda[fixed]]
    if chosen := next((cuda for cuda in options if cuda in working), None):
        return chosen
    problem, remedy = _fault(variant, options[0], capabilities)
    if working:
        raise Failure(
            problem,
            f'Use CUDA {working[0].series}: set tensorflow_cuda_version: "{working[0].series}", or leave it unset.',
        )
    raise Failure(problem, f"{remedy}{_other_release(variant, capabilities if source else ())}Or {_CPU_INSTEAD}.")


def _fault(variant: NodeVariant, cuda: Cuda, capabilities: Sequence[str]) -> tuple[str, ...]:
    """Why this CUDA cannot serve, and a remedy; or nothing."""
    devices = variant.node.survey.devices
    if variant.inputs.source and (unknown := [each for each in capabilities if not cuda.builds(each)]):
        return (f"CUDA {cuda.series} cannot build for capability {unknown[0]}: it does {cuda.capability_words}.", "")
    if not _driver_runs(devices, cuda) and not variant.settings.nvidia_driver_packages:
        forward = (
            f", or install NVIDIA's cuda-compat-{cuda.series.replace('.', '-')}" if _may_go_forward(devices) else ""
        )
        problem = f"Driver {devices.driver} is too old for CUDA {cuda.series}, which needs {cuda.driver} or newer."
        return problem, f"Upgrade the driver{forward}. "
    return ()


def _other_release(variant: NodeVariant, capabilities: Sequence[str]) -> str:
    """A sentence that names the nearest release with a CUDA that works here, if there is one."""
    catalog, devices = variant.inputs.catalog, variant.node.survey.devices

    def works(release: Release) -> bool:
        cudas = (cuda for cuda in catalog.cuda.values() if cuda.series in release.cuda) if catalog else ()
        fitting = (cuda for cuda in cudas if capabilities or cuda.series == release.cuda.prefer)
        return any(_driver_runs(devices, cuda) and all(map(cuda.builds, capabilities)) for cuda in fitting)

    names = [name for name, release in (catalog.releases.items() if catalog else ()) if works(release)]
    nearest = min(names, key=lambda name: _gap(name, variant.inputs.version), default=None)
    return f'TensorFlow "{nearest}" is the nearest release that suits. ' if nearest else ""


def _driver_runs(devices: Devices, cuda: Cuda) -> bool:
    return not devices.driver or numbers(devices.driver) >= numbers(cuda.driver) or bool(_compat(devices, cuda))


def _may_go_forward(devices: Devices) -> bool:
    return numbers(devices.driver) >= _FORWARD_FROM and all(gpu.data_centre for gpu in devices.gpus)


def _compat(devices: Devices, cuda: Cuda) -> str:
    """The folder of the oldest forward-compatibility package that makes up for the driver, where it needs one."""
    if not devices.driver or numbers(devices.driver) >= numbers(cuda.driver) or not _may_go_forward(devices):
        return ""
    versions = {path: numbers(path.rpartition(".so.")[2]) for path in devices.compat}
    enough = [path for path, version in versions.items() if version >= numbers(cuda.driver)]
    return os.path.dirname(min(enough, key=versions.__getitem__, default=""))


def _cudnn(variant: NodeVariant, cuda: Cuda) -> str:
    own = variant.release.cudnn
    # A wheel refuses a cuDNN older than the one that it was built with.
    least = max(own.least if variant.inputs.source else own.prefer, cuda.cudnn, key=numbers)
    allowed = Limits(least, max(own.prefer, least, key=numbers), own.most)
    if fixed := _fixed_version(variant, "cudnn"):
        _check_allowed(variant, "cudnn", fixed, allowed, allowed.prefer, f" on CUDA {cuda.series}")
        return fixed

    def avoided(version: str) -> bool:
        facts = dataclasses.replace(
            variant.facts, cuda=cuda.series, cudnn=version, capability=variant.node.survey.devices.capabilities
        )
        return any(row.avoid == "cudnn" for row in rows_for(facts))

    usable = (
        each
        for each in site_toolkits(variant.node, variant, "cudnn")
        if each.for_cuda and same_cuda(each.for_cuda, cuda.series) and not avoided(each.version)
    )
    return next((series(each.version) for each in usable if each.version in allowed), allowed.prefer)


def _tensorrt(variant: NodeVariant) -> str:
    allowed, source = variant.release.tensorrt, variant.inputs.source
    if not variant.settings.tensorrt:
        return ""
    if allowed is None or (source and not source.tree.tensorrt):
        raise Failure(
            f"TensorFlow {variant.inputs.version} has no TensorRT support: 2.18 dropped it.",
            'Use "2.17", or set tensorflow_tensorrt: false.',
        )
    at_hand = [
        series(each.version) for each in site_toolkits(variant.node, variant, "tensorrt") if each.version in allowed
    ]
    version = _fixed_version(variant, "tensorrt") or next(iter(at_hand), allowed.prefer)
    _check_allowed(variant, "tensorrt", version, allowed, allowed.prefer)
    return version


def _fixed_version(variant: NodeVariant, name: str) -> str:
    """The series that the settings leave no choice about. An archive is taken for the tested one unless they say."""
    stated, named = (getattr(variant.settings, f"{name}_version"), named_toolkit(variant.node, variant, name))
    if stated and named and series(stated) != series(named.version):
        raise Failure(
            f"{named.path} holds {named}, but tensorflow_{name}_version is {stated}.", "Leave the version unset."
        )
    tested = getattr(variant.release, name).prefer if variant.inputs.archives.get(name) else ""
    version = named.version if named else stated or tested
    return series(version) if version else ""


def _check_allowed(
    variant: NodeVariant, name: str, version: str, allowed: Limits, nearest: str, context: str = ""
) -> None:
    if version not in allowed:
        raise Failure(
            f"TensorFlow {variant.inputs.version}{context} cannot use {TITLES[name]} {version}: it needs {allowed}.",
            f"Use {TITLES[name]} {nearest}.",
        )


def _gap(one: str, other: str) -> tuple[int, int]:
    """How far apart two versions are, the newer of two as near coming first."""
    distance = (major(one) - major(other)) * 100 + numbers(one)[1] - numbers(other)[1]
    return abs(distance), -distance


def _warnings(variant: NodeVariant, chain: Chain, cuda: Cuda, devices: Devices) -> list[str]:
    found = []
    if variant.inputs.source and chain.cuda != variant.release.cuda.prefer:
        found.append(
            f"TensorFlow {variant.inputs.version} was tested upstream with CUDA {variant.release.cuda.prefer}. "
            f"{chain.cuda} is allowed, but untested there."
        )
    if variant.settings.xla is None and not variant.xla:
        found.append("XLA is off, as it cannot be built for capability 3.0.")
    newest = chain.capabilities[-1] if variant.inputs.source else cuda.capabilities[-1]
    if newer := [each for each in devices.capabilities if major(each) > major(newest)]:
        found.append(
            f"The build has no machine code for capability {newer[0]}. The driver compiles it at the first "
            "start, which is slow and may fail."
        )
    if chain.compat:
        found.append(
            f"Driver {devices.driver} runs CUDA {chain.cuda} through the forward-compatibility package in "
            f"{chain.compat}."
        )
    if variant.driver_packages:
        found.append(
            "A driver is installed. Verification is put off until the node has loaded it: reboot, and run again."
        )
    return found
