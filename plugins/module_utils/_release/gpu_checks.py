"""Checks a GPU release on the node: the driver, the capability, CUDA's libraries, and the computations."""

from __future__ import annotations

import glob
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from .._base.errors import Busy
from .._base.process import attempt, last_lines
from .._base.versions import numbers
from .._host.devices import Devices, driver_fault, find_devices
from .chain import Chain, runs_on
from .checks import LATER, Check, compute

PATIENCE_SECONDS = 120
_NEEDED = ("cudart", "cublas", "cufft", "cusolver", "cusparse", "cudnn")
_RESTORE = "Run tensorsmith.hpc.repair if it belongs in the release. Otherwise restore the toolkit."
_LOAD = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"


def gpu_checks(
    chain: Chain, python: Path, folders: Sequence[str], env: Mapping[str, str], needs_one: bool
) -> list[Check]:
    """Raises Busy where it is the node's state that is in the way. Unless `needs_one`, a node may have no GPU."""
    devices = find_devices()
    if needs_one and not devices.present:
        raise Busy("This node shows none of the GPUs that its class has.", "Run again when the GPUs are back.")
    checks = list(device_links(chain, devices)) if devices.present else []
    for check in (check for check in checks if not check.passed and (check.name == "driver" or not devices.selectors)):
        raise Busy(check.detail, check.remedy)
    checks.append(library_link(chain, python, folders, env))
    if not devices.present or not all(check.passed for check in checks):
        return checks
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (computed := _on_free_gpus(devices, python, env)):
        if time.monotonic() >= deadline:
            reasons = "; ".join(sorted({gpu.busy for gpu in devices.gpus if gpu.busy})) or "no room is left on any"
            raise Busy(f"No GPU is free: {devices.fault or reasons}.", "Run again when a GPU is free.")
        time.sleep(min(10, PATIENCE_SECONDS))
        devices = find_devices()
    return checks + computed


def _on_free_gpus(devices: Devices, python: Path, env: Mapping[str, str]) -> list[Check]:
    """A job may take a GPU at any moment. What fails on one that is busy by then does not count."""
    checks = []
    for selector in devices.free:
        computed = compute(
            python, "gpu", {**env, "CUDA_VISIBLE_DEVICES": selector, "TF_FORCE_GPU_ALLOW_GROWTH": "true"}
        )
        failed = [check for check in computed if not check.passed]
        if not failed or (all(check.remedy != LATER for check in failed) and _is_usable(selector)):
            number = devices.selectors.index(selector)
            named = (check for check in computed if check.name != "import" or not check.passed)
            checks += [replace(check, name=f"{check.name} {number}") for check in named]
    return checks


def _is_usable(selector: str) -> bool:
    return selector in Devices(tuple(gpu for gpu in find_devices().gpus if not gpu.busy)).selectors


def device_links(chain: Chain, devices: Devices) -> Iterator[Check]:
    if devices.fault:
        yield Check("driver", False, *driver_fault(devices))
        return
    versions = [
        devices.driver,
        *(path.rpartition(".so.")[2] for path in glob.glob(f"{chain.compat}/libcuda.so.*.*") if chain.compat),
    ]
    driver = max(versions, key=numbers)
    if numbers(driver) >= numbers(chain.least_driver):
        yield Check("driver", True, f"{driver} suits CUDA {chain.cuda}")
    else:
        detail = f"driver {driver} is too old for CUDA {chain.cuda}, which needs {chain.least_driver} or newer"
        yield Check("driver", False, detail, "Upgrade the driver, or run site.yml to get a release that suits it.")
    unserved = [gpu for gpu in devices.gpus if gpu.capability and not runs_on(chain.capabilities, gpu.capability)]
    if unserved:
        detail = f"{unserved[0].name} is {unserved[0].capability}; the build is for {', '.join(chain.capabilities)}"
        yield Check(
            "capability",
            False,
            detail,
            "Run site.yml, with that capability in tensorflow_cuda_capabilities if it is set.",
        )
    elif not devices.selectors:
        yield Check(
            "capability",
            False,
            "MIG is on, with no instance",
            "Create an instance (nvidia-smi mig -cgi), or switch MIG off.",
        )
    else:
        yield Check("capability", True, ", ".join(devices.capabilities))


def library_link(chain: Chain, python: Path, folders: Sequence[str], env: Mapping[str, str]) -> Check:
    """TensorFlow opens CUDA's libraries by name when it first needs them, and goes on with the CPU if it cannot."""
    for name in (*_NEEDED, *(["nvinfer"] if chain.tensorrt else [])):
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
    return Check("cuda libraries", True, f"CUDA {chain.cuda} and cuDNN {chain.cudnn} load")
