"""Makes a deb, with dpkg-deb."""

from __future__ import annotations

from pathlib import Path

from ...module_utils._base.files import write_text
from ...module_utils._base.process import run
from .package import DESCRIPTION, FAMILY, Package

_MODULE_FOLDERS = ("/etc/lmod/modules", "/usr/share/modules/modulefiles")
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def control(package: Package, kibibytes: int) -> str:
    known = () if package.rpm_based else (*filter(None, package.outside.values()), *package.system_packages)
    fields = {
        "Package": package.name,
        "Version": f"{package.version}-{package.stamp}",
        "Architecture": _ARCHITECTURES[package.architecture],
        "Maintainer": "Tensorsmith <root@localhost>",
        "Installed-Size": kibibytes,
        "Depends": ", ".join(dict.fromkeys(["python3", "libstdc++6", *known])),
        **dict.fromkeys(("Provides", "Conflicts", "Replaces"), FAMILY),
        "Section": "science",
        "Priority": "optional",
        "Description": f"TensorFlow {package.version} for {package.node_class}\n {DESCRIPTION}",
    }
    return "".join(f"{name}: {value}\n" for name, value in fields.items())


def make_deb(package: Package, archive: Path, scratch: Path, program: str) -> Path:
    root = scratch / "root"
    package.stage(archive, root, _MODULE_FOLDERS)
    write_text(root / "DEBIAN/control", control(package, archive.stat().st_size >> 10))
    command = [program, "--root-owner-group", "-Zgzip", "-z1", "--build", str(root), str(scratch)]
    run(command, "dpkg-deb failed.", "Correct the error shown above, and run again.")
    return next(scratch.glob("*.deb"))
