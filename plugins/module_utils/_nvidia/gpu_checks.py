"""Checks a GPU release on the node: the driver, the capability, CUDA's libraries, and the computations."""

from __future__ import annotations

import glob
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from .._base.checks import LATER, Check
from .._base.errors import Busy
from .._base.process import attempt, last_lines
from .._base.versions import numbers
from .cuda_stack import CudaStack
from .devices import Devices, driver_fault, find_devices
from .gpu_code import Kernels, described, driver_for, lacking_machine_code, loads_on
from .variables import VISIBLE_DEVICES, on_gpus

PATIENCE_SECONDS = 120
_NEEDED = ("cudart", "cublas", "cufft", "cusolver", "cusparse", "cudnn")
_RESTORE = "Run tensorsmith.hpc.repair if it belongs in the release. Otherwise restore the toolkit."
_LOAD = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"
# Runs the computations for a GPU, with these variables.
Compute = Callable[[Mapping[str, str]], list[Check]]


def gpu_checks(
    stack: CudaStack,
    code: Sequence[Kernels],
    python: Path,
    folders: Sequence[str],
    env: Mapping[str, str],
    needs_one: bool,
    compute: Compute,
) -> list[Check]:
    """Raises Busy where it is the node's state that is in the way. Unless `needs_one`, a node may have no GPU."""
    devices = find_devices()
    if needs_one and not devices.present:
        raise Busy("This node shows none of the GPUs that its class has.", "Run again when the GPUs are back.")
    checks = list(device_links(stack, code, devices)) if devices.present else []
    for check in checks:
        if not check.passed and (check.name == "driver" or not devices.selectors):
            raise Busy(check.detail, check.remedy)
    checks.append(code_link(code))
    checks.append(library_link(stack, python, folders, env))
    if not devices.present or not all(check.passed for check in checks):
        return checks
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (computed := _on_free_gpus(devices, compute, env)):
        if time.monotonic() >= deadline:
            reasons = "; ".join(sorted({gpu.busy for gpu in devices.gpus if gpu.busy})) or "no room is left on any"
            raise Busy(f"No GPU is free: {devices.fault or reasons}.", "Run again when a GPU is free.")
        time.sleep(min(10, PATIENCE_SECONDS))
        devices = find_devices()
    return checks + computed


def _on_free_gpus(devices: Devices, compute: Compute, env: Mapping[str, str]) -> list[Check]:
    """A job may take a GPU at any moment. What fails on one that is busy by then does not count."""
    checks = []
    for selector in devices.free:
        computed = compute({**env, **on_gpus(selector), "TF_FORCE_GPU_ALLOW_GROWTH": "true"})
        failed = [check for check in computed if not check.passed]
        if not failed or (all(check.remedy != LATER for check in failed) and _is_usable(selector)):
            number = devices.selectors.index(selector)
            named = (check for check in computed if check.name != "import" or not check.passed)
            checks += [replace(check, name=f"{check.name} {number}") for check in named]
    return checks


def _is_usable(selector: str) -> bool:
    return selector in Devices(tuple(gpu for gpu in find_devices().gpus if not gpu.busy)).selectors


def code_link(code: Sequence[Kernels]) -> Check:
    if not code:
        return Check("gpu code", False, "the wheel has none", "Use a wheel that was built with CUDA.")
    return Check("gpu code", True, described(code))


def device_links(stack: CudaStack, code: Sequence[Kernels], devices: Devices) -> Iterator[Check]:
    if devices.fault:
        yield Check("driver", False, *driver_fault(devices))
        return
    yield _driver_link(stack, code, devices)
    yield _capability_link(code, devices)


def _driver_link(stack: CudaStack, code: Sequence[Kernels], devices: Devices) -> Check:
    forward = glob.glob(f"{glob.escape(stack.compat)}/libcuda.so.*.*") if stack.compat else []
    driver = max([devices.driver, *(path.rpartition(".so.")[2] for path in forward)], key=numbers)
    if fault := too_old_driver(driver, stack, code, devices.capabilities):
        return Check("driver", False, fault, "Upgrade the driver, or run site.yml to get a release that suits it.")
    return Check("driver", True, f"{driver} suits CUDA {stack.cuda}")


def too_old_driver(driver: str, stack: CudaStack, code: Sequence[Kernels], capabilities: Sequence[str]) -> str:
    """What the driver is too old for, in words. Empty if it suits."""
    for_ptx = driver_for(code, capabilities)
    if for_ptx and numbers(driver) < numbers(for_ptx.driver) > numbers(stack.least_driver):
        return f"driver {driver} is too old for the wheel's PTX {for_ptx.ptx}, which needs {for_ptx.driver} or newer"
    if numbers(driver) < numbers(stack.least_driver):
        return f"driver {driver} is too old for CUDA {stack.cuda}, which needs {stack.least_driver} or newer"
    return ""


def _capability_link(code: Sequence[Kernels], devices: Devices) -> Check:
    for gpu in devices.gpus:
        if gpu.capability and not loads_on(code, gpu.capability):
            detail = f"{gpu.name} is {gpu.capability}, and the wheel has no code for it ({described(code)})"
            remedy = "Run site.yml, with that capability in tensorflow_cuda_capabilities if it is set."
            return Check("capability", False, detail, remedy)
    if not devices.selectors:
        remedy = "Create an instance (nvidia-smi mig -cgi), or switch MIG off."
        return Check("capability", False, "MIG is on, with no instance", remedy)
    served = [f"{each} from PTX" if lacking_machine_code(code, each) else each for each in devices.capabilities]
    return Check("capability", True, ", ".join(served))


def visibility_links(env: Mapping[str, str]) -> Iterator[Check]:
    if env.get(VISIBLE_DEVICES) in ("", "-1", "NoDevFiles"):
        detail = f"{VISIBLE_DEVICES} is {env[VISIBLE_DEVICES]!r}, which hides every GPU"
        yield Check("visibility", False, detail, "Ask the batch system for a GPU (--gres=gpu:1), or unset it.")


def library_link(stack: CudaStack, python: Path, folders: Sequence[str], env: Mapping[str, str]) -> Check:
    """TensorFlow opens CUDA's libraries by name when it first needs them, and goes on with the CPU if it cannot."""
    for name in (*_NEEDED, *(["nvinfer"] if stack.tensorrt else [])):
        found = sorted(
            (path for folder in folders for path in glob.glob(f"{glob.escape(folder)}/lib{name}.so.*")), key=len
        )
        if not found:
            return Check(
                "cuda libraries",
                False,
                f"lib{name}.so is in none of {':'.join(folders)}",
                _RESTORE,
            )
        done = attempt([python, "-I", "-S", "-c", _LOAD, os.path.basename(found[0])], env, timeout=300)
        if done.returncode != 0:
            return Check(
                "cuda libraries",
                False,
                last_lines(done.stderr, 1).strip(),
                "Install the missing library.",
            )
    return Check("cuda libraries", True, f"CUDA {stack.cuda} and cuDNN {stack.cudnn} load")
