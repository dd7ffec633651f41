"""Checks each link between a GPU release and the node: the driver, the capability and CUDA's libraries."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .._base.process import attempt, last_lines
from .._base.versions import numbers
from .._host.devices import Devices
from .chain import Chain, driver_fault, runs_on
from .checks import Check

_NEEDED = ("cudart", "cublas", "cufft", "cusolver", "cusparse", "cudnn")
_RESTORE = "Run tensorsmith.hpc.repair if it belongs in the release. Otherwise restore the toolkit."
_LOAD = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"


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
                "Install what it lacks.",
            )
    return Check("cuda libraries", True, f"CUDA {chain.cuda} and cuDNN {chain.cudnn} load")
