"""`import tensorflow` with Keras, in a release and in a venv that pip has made: look-ups and time.

Run as root: .venv/bin/python benchmarks/imports.py PREFIX [ROUNDS]

It needs strace, libfuse2 and `pip install fusepy`. The slow filesystem is FUSE over the same files, with 1 ms added to
each request. It is mounted afresh for each import, in a private namespace, as on a node that has cached nothing.
"""

from __future__ import annotations

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

IMPORT = "import tensorflow as tf; tf.keras.layers"
LATENCY_SECONDS = 0.001
_FIELDS = ("st_mode", "st_size", "st_uid", "st_gid", "st_nlink", "st_atime", "st_mtime", "st_ctime")


def serve(folder: str) -> None:
    """Over the folder itself, which stays within reach through a descriptor."""
    import fuse

    under = f"/proc/self/fd/{os.open(folder, os.O_RDONLY)}/."
    answers: dict[str, Callable[..., Any]] = {
        "getattr": lambda path, *_: {name: getattr(status, name) for status in [os.lstat(path)] for name in _FIELDS},
        "readdir": lambda path, _: [".", "..", *os.listdir(path)],
        "readlink": os.readlink,
        "open": lambda path, _: os.open(path, os.O_RDONLY),
        "read": lambda _, size, offset, handle: os.pread(handle, size, offset),
        "release": lambda _, handle: os.close(handle),
    }

    class Slow(fuse.Operations):  # type: ignore[misc]
        def __call__(self, request: str, path: str, *more: Any) -> Any:
            if request not in answers:
                return super().__call__(request, path, *more)
            time.sleep(LATENCY_SECONDS)
            return answers[request](under + path, *more)

    fuse.FUSE(
        Slow(), folder, foreground=True, ro=True, nonempty=True, entry_timeout=60, attr_timeout=60, negative_timeout=60
    )


def seconds(home: str, code: str, slow: bool = False) -> float:
    server = subprocess.Popen([sys.executable, __file__, "--serve", home], stderr=subprocess.DEVNULL) if slow else None
    try:
        while server and not os.path.ismount(home) and server.poll() is None:
            time.sleep(0.05)
        if server and server.poll() is not None:
            sys.exit("FUSE cannot be mounted here. It needs root, libfuse2 and fusepy.")
        start = time.perf_counter()
        subprocess.run([f"{home}/bin/python", "-c", code], check=True, capture_output=True)
        return time.perf_counter() - start
    finally:
        if server:
            subprocess.run(["umount", home], check=False)
            server.wait()


def look_ups(home: str, scratch: str) -> int:
    trace = ["strace", "-f", "-e", "trace=%file", "-o", f"{scratch}/trace"]
    subprocess.run([*trace, f"{home}/bin/python", "-c", IMPORT], check=True, capture_output=True)
    return sum(home in line for line in Path(scratch, "trace").read_text().splitlines())


def main(prefix: str, rounds: int) -> None:
    ask = "import sys, tensorflow; print(sys._base_executable, tensorflow.__version__)"
    python, version = subprocess.check_output([f"{prefix}/bin/python", "-c", ask], text=True).split()
    with tempfile.TemporaryDirectory() as scratch:
        plain = f"{scratch}/venv"
        subprocess.run([python, "-m", "venv", "--without-pip", plain], check=True)
        pip = [sys.executable, "-m", "pip", "--python", f"{plain}/bin/python"]
        subprocess.run([*pip, "install", "--quiet", f"tensorflow=={version}"], check=True)
        print(f"Look-ups: {look_ups(prefix, scratch)} in the release, {look_ups(plain, scratch)} in the venv")
        for what, code, slow, count in (
            ("An empty Python", "", False, 200),
            ("The import, on local disk", IMPORT, False, 2 * rounds),
            ("The import, with 1 ms of latency", IMPORT, True, rounds),
        ):
            orders = (random.Random(number).sample([prefix, plain], 2) for number in range(count))
            times = [{home: seconds(home, code, slow) for home in order} for order in orders]
            ours, theirs = (statistics.median(each[home] for each in times) for home in (prefix, plain))
            ratio = statistics.median(each[prefix] / each[plain] for each in times)
            print(f"{what}: {ours:.3f} s against {theirs:.3f} s, {ratio:.2f}x the time", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        serve(sys.argv[2])
    elif sys.argv[1] == "--inside":
        main(sys.argv[2], int([*sys.argv[3:], 3][0]))
    else:
        os.execvp("unshare", ["unshare", "--mount", sys.executable, __file__, "--inside", *sys.argv[1:]])
