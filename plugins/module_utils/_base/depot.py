"""A node's side of the controller's depot, which stands in for the network. Both sides work out the same names."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from .archives import unpack
from .context import Context
from .download import Unreachable
from .errors import Failure
from .files import read_json, remove, replacing, sha256
from .records import fingerprint

INDEX = ".digests.json"


def entry_name(kind: str, *identity: object) -> str:
    return f"{kind}-{fingerprint(identity)}"


@contextlib.contextmanager
def supplied(name: str, what: str, context: Context, scratch: Path) -> Iterator[Path | None]:
    """A folder under `scratch` with the entry's files, or None if the node is to download them itself."""
    if name not in context.offer.names:
        if context.offer.only:
            raise Unreachable(
                f"The controller has nothing for {what}, and this node may not download anything itself.",
                "Make the bundle again, from this node's survey and with these settings.",
            )
        yield None
        return
    archive = context.upload(name)
    scratch.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=".supplied-", dir=scratch))
    try:
        unpack(archive, folder, f"The controller's copy of {what}")
        digests = read_json(folder / INDEX)
        if not digests or digests != {path.name: sha256(path) for path in folder.iterdir() if path.name != INDEX}:
            raise Failure(
                f"The controller's copy of {what} does not match its digests.",
                "Delete depot/ in the report folder, and run again.",
            )
        yield folder
    finally:
        remove(folder)


def obtain(identity: str, dest: Path, context: Context, download: Callable[[], object]) -> Path:
    """Makes `dest` the one file that the controller has under that identity. Else `download` does."""
    with supplied(entry_name("file", identity), dest.name, context, dest.parent) as folder:
        if folder is None:
            download()
        else:
            with replacing(dest) as temporary:
                shutil.move(folder / "file", temporary)
    return dest
