"""A package index in a folder. Its wheels are stand-ins with one small module each, and real installers read it."""

import base64
import hashlib
import zipfile

from _base.files import sha256, write_text


class Index:
    def __init__(self, folder):
        self.root = folder
        self.url = folder.as_uri()

    def add(self, name, version, requires=(), code="", tag="py3-none-any", listed_hash=True):
        """Publishes a wheel, or replaces it."""
        stem = f"{name.replace('-', '_')}-{version}"
        metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "Provides-Extra: and-cuda"]
        files = {
            f"{name.replace('-', '_')}/__init__.py": f"__version__ = {version!r}\n{code}",
            f"{name.replace('-', '_')}/data.bin": f"the same in every version of {name}",
            f"{stem}.dist-info/METADATA": "\n".join([*metadata, *(f"Requires-Dist: {each}" for each in requires), ""]),
            f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        }
        record = "".join(f"{path},sha256={_digest(text)},{len(text)}\n" for path, text in files.items())
        path = self.root / name / f"{stem}-{tag}.whl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(path, "w") as wheel:
            for member, text in {**files, f"{stem}.dist-info/RECORD": f"{record}{stem}.dist-info/RECORD,,\n"}.items():
                wheel.writestr(zipfile.ZipInfo(member), text)
        self.relist(name, listed_hash)
        return path

    def drop(self, name, version):
        for path in (self.root / name).glob(f"*-{version}-*.whl"):
            path.unlink()
        self.relist(name)

    def relist(self, name, listed_hash=True):
        files = sorted(path for path in (self.root / name).iterdir() if path.name != "index.html")
        ends = {each.name: f"#sha256={sha256(each)}" if listed_hash else "" for each in files}
        links = (f'<a href="{file}{end}">{file}</a>' for file, end in ends.items())
        write_text(self.root / name / "index.html", "\n".join(links))


def _digest(text):
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
