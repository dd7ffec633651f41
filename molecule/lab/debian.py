"""Unpacks packages from several Debian releases, through a private apt configuration."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .image import image, mirror

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class Archive:
    """One Debian release. This machine's own apt state is neither read nor changed."""

    def __init__(self, scratch: Path, suite: str, kinds: Sequence[str] = ("deb",)) -> None:
        self.home = scratch / suite
        (self.home / "lists/partial").mkdir(parents=True)
        sources = self.home / "sources.list"
        sources.write_text("".join(f"{kind} [signed-by={KEYRING}] {mirror()} {suite} main\n" for kind in kinds))
        self.options = [
            f"-oDir::Etc::SourceList={sources}",
            "-oDir::Etc::SourceParts=/nonexistent",
            f"-oDir::State::Lists={self.home}/lists",
            "-oDir::State::status=/dev/null",
            f"-oDir::Cache={self.home}",
            "-oAPT::Sandbox::User=root",
            "-oAcquire::Retries=3",
        ]
        self._apt("update", "--error-on=any")

    def _apt(self, *arguments: str) -> None:
        subprocess.run(["apt-get", "-qq", *self.options, *arguments], cwd=self.home, check=True)

    def download(self, package: str) -> Path:
        self._apt("download", package)
        return next(self.home.glob(f"{package}_*.deb"))

    def unpack(self, *packages: str) -> Path:
        """Unpacks the packages into one new folder, and returns its `usr`."""
        root = self.home / "unpacked" / packages[0]
        root.mkdir(parents=True)
        for package in packages:
            subprocess.run(["dpkg-deb", "--extract", str(self.download(package)), str(root)], check=True)
        return root / "usr"

    def download_with_dependencies(self, package: str, installed: str = "/dev/null") -> list[Path]:
        """`installed` is dpkg's status file, of a system whose packages are left out."""
        (self.home / "archives/partial").mkdir(parents=True, exist_ok=True)
        options = [f"-oDir::State::status={installed}", "--download-only", "--no-install-recommends", "--yes"]
        self._apt("install", *options, package)
        return sorted(self.home.glob("archives/*.deb"))

    def unpack_with_dependencies(self, package: str, root: Path) -> None:
        for file in self.download_with_dependencies(package):
            subprocess.run(["dpkg-deb", "--extract", str(file), str(root)], check=True)

    def upstream_tarball(self, package: str) -> Path:
        self._apt("source", "--download-only", "--tar-only", package)
        return next(self.home.glob(f"{package}_*.orig.tar.*"))


def download_for_a_node(package: str, folder: Path) -> None:
    """Fills a new folder with the files that a node with no network needs, to install the package."""
    with tempfile.TemporaryDirectory() as scratch:
        archive = Archive(Path(scratch), "bookworm")
        files = archive.download_with_dependencies(package, str(image() / "var/lib/dpkg/status"))
        folder.mkdir()
        for file in files:
            shutil.copy(file, folder)
