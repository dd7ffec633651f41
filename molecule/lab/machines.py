"""Nodes that are virtual machines, for what needs a kernel of its own: NFS, NUMA, cgroup 2, logind and reboots.

QEMU emulates them in software. They reach each other, and nothing else.
"""

from __future__ import annotations

import base64
import hashlib
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .cache import cached
from .image import bootstrap

PREFIX = "vm"  # A virtual machine's name starts with this.
READY = "This machine is ready"
_PACKAGES = (
    *("linux-image-amd64", "tiny-initramfs", "systemd-sysv", "libpam-systemd", "dbus", "iproute2", "procps", "sudo"),
    *("openssh-server", "python3", "python3-setuptools", "python3-wheel", "nfs-kernel-server", "g++"),
)
_NEWER_CPU = "Haswell-v4,-erms"  # With ERMS, glibc copies memory by an instruction that QEMU emulates byte by byte.
# A slow machine must still meet deadlines in real time, such as the two minutes in which Bazel's server must start.
# So it goes before other scenarios, whether the kernel shares the CPUs among sessions or among processes.
_WITH_PRIORITY = ("sh", "-c", 'echo -5 >/proc/self/autogroup; exec nice -n -5 "$@"', "sh")
_DRIVERS = ("virtio_pci", "virtio_blk", "virtio_net", "virtio_rng", "crc32c_generic", "ext4")
_FILES = {
    "etc/systemd/system.conf.d/lab.conf": "[Manager]\nDefaultTimeoutStartSec=600\n",
    "etc/systemd/system/lab.service": (
        "[Unit]\nBefore=ssh.service\n[Service]\nType=oneshot\nExecStart=/bin/sh /etc/lab.sh\n"
        "[Install]\nWantedBy=multi-user.target\n"
    ),
    "etc/systemd/system/ssh.service.d/lab.conf": f"[Service]\nExecStartPost=sh -c 'echo {READY} >/dev/console'\n",
    "etc/ssh/sshd_config.d/lab.conf": "AuthorizedKeysFile /etc/ssh/lab_keys\n",
    # The kernel hands process 1 the names on its command line that it does not know.
    "etc/lab.sh": """set -e
eval "$(tr '\\0' '\\n' </proc/1/environ | grep ^lab_)"
hostname "$lab_name"
echo "$lab_key" | base64 -d >/etc/ssh/lab_keys
printf '127.0.0.1 localhost %s\\n' "$lab_name" >/etc/hosts
ip address add 10.0.2.15/24 dev eth0 && ip link set eth0 up
ip address add "$lab_address/24" dev eth1 && ip link set eth1 up
""",
}


def command(home: Path, port: int, number: int, links: Sequence[int]) -> list[str]:
    """Starts the machine 192.0.2.`number`. The first is a hub, which listens on the ports `links` for the others.

    A name with `numa` gives two NUMA nodes of two cores with two threads each, and one with `old` an older CPU.
    """
    files = image()
    key = base64.b64encode((home.parent / "key.pub").read_bytes()).decode()
    options = "root=/dev/vda rw console=ttyS0 quiet cryptomgr.notests mitigations=off net.ifnames=0"
    # At the same addresses, each new process reuses the code that QEMU has translated for the last.
    options += " norandmaps init_on_alloc=0"
    options += f" lab_name={home.name} lab_address=192.0.2.{number} lab_key={key}"
    words = [
        *("qemu-system-x86_64", "-accel", "tcg", "-nodefaults", "-display", "none", "-serial", "stdio", "-m", "4G"),
        *("-cpu", "Nehalem-v2" if "old" in home.name else _NEWER_CPU, "-device", "virtio-rng-pci"),
        *("-kernel", str(files / "kernel"), "-initrd", str(files / "initrd"), "-append", options),
        *("-drive", f"file={files}/disk,format=raw,if=virtio,snapshot=on"),
        *("-nic", f"user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22"),
        *("-netdev", "hubport,id=lab,hubid=0", "-device", f"virtio-net-pci,netdev=lab,mac=52:54:00:00:00:{number:02x}"),
    ]
    own_links = links if number == 1 else [links[number - 2]]
    for link in own_links:
        words += ["-netdev", f"socket,id=s{link},{'listen' if number == 1 else 'connect'}=127.0.0.1:{link}"]
        words += ["-netdev", f"hubport,id=h{link},hubid=0,netdev=s{link}"]
    if "numa" in home.name:
        words += ["-smp", "8,sockets=2,cores=2,threads=2"]
        for node, cpus in enumerate(("0-3", "4-7")):
            words += ["-object", f"memory-backend-ram,id=m{node},size=2G", "-numa", f"node,cpus={cpus},memdev=m{node}"]
    # QEMU keeps in TMPDIR what the machine writes to its disk.
    return [*_WITH_PRIORITY, "env", f"TMPDIR={home}", *words]


def image() -> Path:
    recipe = repr([_PACKAGES, _DRIVERS, _FILES]).encode()
    return cached("machine-" + hashlib.sha256(recipe).hexdigest()[:8], _make)


def _make(folder: Path) -> None:
    root = folder / "root"
    bootstrap(root, options=[f"--include={','.join(_PACKAGES)}"])

    def inside(*words: str) -> None:
        subprocess.run(["chroot", str(root), *words], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    for name, text in _FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / "etc/resolv.conf").write_text("")
    inside("systemctl", "enable", "lab.service")
    # Under emulation, udev and the checking of each module's type information take minutes.
    inside("systemctl", "mask", "systemd-udevd.service", "systemd-udev-trigger.service", "serial-getty@ttyS0.service")
    inside("systemctl", "disable", "nfs-server.service")
    (release,) = os.listdir(root / "lib/modules")
    for module in root.glob(f"lib/modules/{release}/kernel/**/*.ko"):
        if {"fs", "crypto", "lib", "sunrpc", "virtio"} & set(module.parts) or module.stem.startswith("virtio"):
            subprocess.run(["objcopy", "--remove-section=.BTF", str(module)], check=True)
    inside("mktirfs", "-o", "/initrd", "-m", "no", "-M", "no", f"--include-modules={','.join(_DRIVERS)}", release)
    shutil.move(root / "initrd", folder / "initrd")
    shutil.move(root / f"boot/vmlinuz-{release}", folder / "kernel")
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", str(root), str(folder / "disk"), "12G"], check=True)
    shutil.rmtree(root)
