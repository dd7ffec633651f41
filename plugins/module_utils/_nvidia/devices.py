"""A node's NVIDIA GPUs and their driver, and any accelerators of other makers."""

from __future__ import annotations

import csv
import glob
import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CompletedProcess

from .._base.files import read_text
from .._base.process import SYSTEM_PATH, attempt
from .._in_release.startup import read
from .variables import VISIBLE_DEVICES

Ask = Callable[[Sequence[str]], "CompletedProcess[str]"]

ROOM_MIB = 3072  # Verification needs this much for a context, cuDNN and its workspace.
# nvidia-smi rejects a whole query for one field that it lacks: compute_cap came with driver 510, and MIG with 450.
_QUERIES = (
    "uuid,name,driver_version,memory.total,mig.mode.current,compute_cap",
    "uuid,name,driver_version,memory.total,mig.mode.current",
    "uuid,name,driver_version,memory.total",
)
_ASK_DRIVER = """
import ctypes
cuda, count, device, major, minor = ctypes.CDLL("libcuda.so.1"), *(ctypes.c_int() for _ in range(4))
if cuda.cuInit(0) == 0 and cuda.cuDeviceGetCount(ctypes.byref(count)) == 0:
    for index in range(count.value):
        cuda.cuDeviceGet(ctypes.byref(device), index)
        cuda.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), device)
        print("%d.%d" % (major.value, minor.value))
"""
# The last resort, for the cards that drivers before 510 can run. The first match counts.
_BY_NAME = (
    (r"\bK80\b", "3.7"),
    (r"\bK[24]0[a-zA-Z]*\b|\bK6000\b|\bK5200\b|GTX 780\b|GTX TITAN( Black| Z)?$", "3.5"),
    (r"\bK10\b|\bK(420|600|2000|4000|4200|5000)\b|GTX (6[5-9]0|7[67]0)\b|GRID K", "3.0"),
    (r"\bM10\b|\bK(620|1200|2200)\b|GTX 750\b", "5.0"),
    (r"\bM[46]0\b|\bM[2456]000\b|GTX 9[5-8]0\b|GTX TITAN X", "5.2"),
    (r"\bG?P100\b", "6.0"),
    (r"\bP40?\b|\bP[2456]000\b|GTX 10[5-8]0\b|TITAN X", "6.1"),
    (r"\bG?V100S?\b|TITAN V", "7.0"),
    (r"\bT4\b|RTX 20[678]0\b|GTX 16[56]0\b|Quadro RTX|TITAN RTX", "7.5"),
    (r"\bA(100|30)\b", "8.0"),
    (r"\bA(2|10G?|16|40)\b|RTX A\d000\b|RTX 30[5-9]0\b", "8.6"),
)
# By PCI vendor, class and device. Class 0x0300 is left out: it is a card for a screen, such as a server's console.
_OTHER_MAKERS = {
    r"0x1002 0x(0302|0380|1200)": "AMD GPU",
    r"0x8086 0x0380\w\w 0x(0bd|0b69|0b6e|56c)": "Intel data-centre GPU",
    r"0x1da3 0x1200": "Intel Gaudi accelerator",
}


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: str  # This is empty if nothing tells.
    memory_mib: int = 0
    uuid: str = ""
    mig: bool = False
    instances: tuple[str, ...] = ()  # These are the UUIDs of its MIG instances.
    busy: str = ""  # This says why nothing more can run on the GPU now.
    in_use: bool = False  # A job uses the GPU, and may have left room.

    @property
    def data_centre(self) -> bool:
        """Only these may use a forward-compatibility package."""
        return not re.search(r"GeForce|TITAN|Quadro|RTX", self.name)


@dataclass(frozen=True)
class Devices:
    gpus: tuple[Gpu, ...] = ()
    driver: str = ""
    cards: int = 0  # So many are on the PCI bus, with or without a driver.
    fault: str = ""  # Where there are cards, this says why the driver does not answer.
    compat: tuple[str, ...] = ()  # These are the libcuda.so.VERSION files of forward-compatibility packages.
    unserved: tuple[str, ...] = ()  # These name the accelerators that are not NVIDIA's.

    @property
    def present(self) -> bool:
        return bool(self.gpus or self.cards)

    @property
    def capabilities(self) -> tuple[str, ...]:
        return tuple(sorted({gpu.capability for gpu in self.gpus if gpu.capability}, key=float))

    @property
    def selectors(self) -> list[str]:
        """A value of CUDA_VISIBLE_DEVICES for each thing that can compute: a process sees one MIG instance at most."""
        found: list[str] = []
        for gpu in self.gpus:
            found += gpu.instances if gpu.mig else [gpu.uuid]
        return found

    @property
    def free(self) -> list[str]:
        """The selectors that no job uses, or else those that have room."""
        roomy = [gpu for gpu in self.gpus if not gpu.busy]
        return Devices(tuple([gpu for gpu in roomy if not gpu.in_use] or roomy)).selectors


def find_devices(toolkits: Sequence[str] = ()) -> Devices:
    """`toolkits` are CUDA folders, beside the usual ones, that may hold a forward-compatibility package."""
    program = shutil.which("nvidia-smi", path=f"{SYSTEM_PATH}:/usr/sbin:{os.environ.get('PATH', '')}")
    ask = (lambda arguments: attempt([program, *arguments], timeout=60)) if program else None
    patterns = [f"{folder}/compat/libcuda.so.*.*" for folder in ("/usr/local/cuda*", *map(glob.escape, toolkits))]
    compat = sorted({os.path.realpath(path) for pattern in patterns for path in glob.glob(pattern)})
    bus = Path("/sys/bus/pci/devices")
    nvidia = read_devices(ask, count_cards(bus), _capabilities_from_driver, tuple(compat))
    return replace(nvidia, unserved=other_accelerators(bus))


def other_accelerators(bus: Path) -> tuple[str, ...]:
    found = []
    for device in sorted(bus.glob("*")):
        identity = " ".join((read_text(device / name) or "").strip() for name in ("vendor", "class", "device"))
        if (device / "driver").resolve().name != "vfio-pci":
            found += [name for pattern, name in _OTHER_MAKERS.items() if re.match(pattern, identity)]
    return tuple(found)


def count_cards(bus: Path) -> int:
    """NVIDIA's display and 3D controllers. Not their audio functions, nor cards set aside for virtual machines."""
    return sum(
        (read_text(device / "vendor") or "").strip() == "0x10de"
        and (read_text(device / "class") or "").startswith("0x03")
        and (device / "driver").resolve().name != "vfio-pci"
        for device in bus.glob("*")
    )


def read_devices(
    ask: Ask | None, cards: int, from_driver: Callable[[], list[str]], compat: tuple[str, ...] = ()
) -> Devices:
    """`ask` runs nvidia-smi. A node image may have it with no card, which is no fault."""
    if ask is None:
        return Devices(cards=cards, fault="nvidia-smi is not installed" if cards else "")
    for query in _QUERIES:
        done = ask([f"--query-gpu={query}", "--format=csv,noheader,nounits"])
        if "not a valid field" not in done.stdout + done.stderr:
            break
    fields = query.split(",")
    lines = csv.reader(done.stdout.splitlines(), skipinitialspace=True)
    rows = [dict(zip(fields, line)) for line in lines if len(line) == len(fields) and line[0].startswith("GPU-")]
    if done.returncode != 0 or not rows:
        output = (done.stdout + done.stderr).strip().splitlines() or ["no GPU is listed"]
        return Devices(cards=cards, fault=f"nvidia-smi says: {output[0]}" if cards else "")

    stated = [row.get("compute_cap", "") for row in rows]
    if not all(re.fullmatch(r"\d+\.\d", each) for each in stated):
        stated = from_driver()
        stated = stated if len(stated) == len(rows) else [capability_by_name(row["name"]) for row in rows]
    in_mig = [row.get("mig.mode.current") == "Enabled" for row in rows]
    listing = re.split(r"(?m)^GPU \d+:", ask(["-L"]).stdout)[1:] if any(in_mig) else []
    gpus = (
        Gpu(
            name=row["name"],
            capability=stated[index],
            memory_mib=int(row["memory.total"]) if row["memory.total"].isdigit() else 0,
            uuid=row["uuid"],
            mig=in_mig[index],
            instances=tuple(re.findall(r"UUID: (MIG-[^)]+)", "".join(listing[index : index + 1]))),
        )
        for index, row in enumerate(rows)
    )
    return Devices(_with_use(tuple(gpus), ask), rows[0]["driver_version"], cards, compat=compat)


def _with_use(gpus: tuple[Gpu, ...], ask: Ask) -> tuple[Gpu, ...]:
    """Only root is told whether a MIG instance is in use. Verification finds that out by trying."""
    form = "--format=csv,noheader,nounits"
    lines = ask(["--query-gpu=uuid,memory.free,compute_mode", form]).stdout.splitlines()
    states = {row[0]: row[1:] for row in csv.reader(lines, skipinitialspace=True) if len(row) == 3}
    used = ask(["--query-compute-apps=gpu_uuid", form]).stdout.split()

    def judged(gpu: Gpu) -> Gpu:
        free, mode = states.get(gpu.uuid, ("", ""))
        # In a container the processes are hidden, but not their memory.
        taken = gpu.uuid in used or (free.isdigit() and gpu.memory_mib - int(free) > 1024 + gpu.memory_mib // 100)
        reasons = {
            "its compute mode is Prohibited": mode == "Prohibited",
            "a job has it in exclusive mode": taken and mode.startswith("Exclusive"),
            f"only {free} MiB of it are free": free.isdigit() and int(free) < min(ROOM_MIB, gpu.memory_mib // 2),
        }
        return replace(gpu, busy=next((words for words, holds in reasons.items() if holds), ""), in_use=taken)

    return tuple(gpu if gpu.mig else judged(gpu) for gpu in gpus)


def capability_by_name(name: str) -> str:
    return next((capability for pattern, capability in _BY_NAME if re.search(pattern, name)), "")


def _capabilities_from_driver() -> list[str]:
    """In a process of its own, as a sick driver can hang or crash its caller."""
    env = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}  # This is nvidia-smi's order.
    return attempt([sys.executable, "-I", "-c", _ASK_DRIVER], env, timeout=60).stdout.split()


def driver_fault(devices: Devices) -> tuple[str, str]:
    """What is wrong with a driver that does not answer, and the remedy."""
    if "mismatch" in devices.fault:
        remedy = "Reboot the node: the driver's libraries were updated under the loaded module."
    elif re.search("device handle|is lost|Unknown Error", devices.fault):
        remedy = "A card does not answer. Look for Xid in the kernel's log, and reboot the node."
    else:
        remedy = "Install NVIDIA's driver, or name its packages in tensorflow_nvidia_driver_packages."
    return f"This node has an NVIDIA card, but no working driver ({devices.fault}).", remedy


def visible_gpus(environ: Mapping[str, str], root: str = "") -> dict[str, int | None]:
    """Each GPU's name in CUDA_VISIBLE_DEVICES, and its NUMA node. CUDA numbers only those that it can open."""
    by_number: dict[str, int | None] = {}
    by_uuid = {}
    for folder in sorted(glob.glob(glob.escape(root) + "/proc/driver/nvidia/gpus/*")):
        facts = dict(re.findall(r"(?m)^([\w ]+):\s*(\S+)", read(f"{folder}/information")))
        try:
            os.close(os.open(f"{root}/dev/nvidia{facts.get('Device Minor')}", os.O_RDWR))
        except OSError:
            continue
        node = read(f"{root}/sys/bus/pci/devices/{os.path.basename(folder).lower()}/numa_node")
        by_uuid[facts.get("GPU UUID", "")] = by_number[str(len(by_number))] = int(node) if node.isdigit() else None
    if VISIBLE_DEVICES not in environ:
        return by_number
    names = [name for name in environ[VISIBLE_DEVICES].split(",") if re.fullmatch(r"\d+|(GPU|MIG)-.+", name)]
    return {name: {**by_uuid, **by_number}.get(name) for name in names}
