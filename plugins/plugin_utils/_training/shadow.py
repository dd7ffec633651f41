"""Sends what a script writes during a trial to a scratch folder, so that the script goes on and its files stay.

This covers Python's own calls, and the usual writers of TensorFlow and Keras. `_measuring/read_only.py` stops the rest.
Runs under a release's own Python, 3.7 at the oldest.
"""

from __future__ import annotations

import builtins
import io
import os
import shutil
from typing import Any, Callable

_UNSHADOWED = ("/dev/", "/proc/", "/sys/")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# These change or remove the path that is their first argument.
_CHANGERS = ("remove", "unlink", "rmdir", "chmod", "chown", "utime", "truncate")
_stat = os.stat
_mkdir = os.mkdir


class Shadow:
    def __init__(self, scratch: str) -> None:
        self._scratch = os.path.join(scratch, "")

    def install(self) -> None:
        plain_open = builtins.open
        plain_os_open = os.open

        def open_file(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
            if set(mode) & set("wax+"):
                return plain_open(
                    self.to_write(file, keeps_content=not set(mode) & set("wx")), mode, *arguments, **options
                )
            return plain_open(self.to_read(file), mode, *arguments, **options)

        def open_descriptor(path: Any, flags: int, *arguments: Any, **options: Any) -> int:
            if options.get("dir_fd") is None:
                keeps_content = not flags & (os.O_TRUNC | os.O_EXCL)
                path = self.to_write(path, keeps_content) if flags & _WRITING else self.to_read(path)
            return plain_os_open(path, flags, *arguments, **options)

        builtins.open = io.open = open_file
        os.open = open_descriptor
        os.mkdir = self._make_folder
        os.stat = self._reader(_stat)
        shutil.rmtree = self._changer(shutil.rmtree)  # type: ignore[assignment]
        for name in _CHANGERS:
            setattr(os, name, self._changer(getattr(os, name)))
        os.rename = os.replace = self._mover(os.replace)
        os.symlink = self._linker(os.symlink)

    def to_read(self, path: Any) -> Any:
        """The copy, if the script has written one. A folder that really exists stays itself."""
        copy = self._copy_of(path)
        if copy is None or not _exists(copy) or (_is_folder(copy) and _exists(path)):
            return path
        return copy

    def to_write(self, path: Any, keeps_content: bool = False) -> Any:
        copy = self._copy_of(path)
        if copy is None:
            return path
        _make_folders(os.path.dirname(copy))
        if keeps_content and _exists(path) and not _exists(copy) and not _is_folder(path):
            shutil.copyfile(path, copy)
        return copy

    def _copy_of(self, path: Any) -> str | None:
        if isinstance(path, int):
            return None
        full = os.path.abspath(os.fsdecode(path))
        if os.path.join(full, "").startswith((self._scratch, *_UNSHADOWED)):
            return None
        return f"{self._scratch}files{full}"

    def _make_folder(self, path: Any, mode: int = 0o777, **options: Any) -> None:
        copy = self._copy_of(path)
        if copy is None:
            _mkdir(path, mode, **options)
        else:
            _make_folders(copy)

    def _reader(self, plain: Callable[..., Any]) -> Callable[..., Any]:
        def read(path: Any, **options: Any) -> Any:
            return plain(path if options.get("dir_fd") else self.to_read(path), **options)

        return read

    def _changer(self, plain: Callable[..., Any]) -> Callable[..., Any]:
        def change(path: Any, *arguments: Any, **options: Any) -> None:
            copy = None if options.get("dir_fd") else self._copy_of(path)
            if copy is None or _exists(copy):
                plain(copy or path, *arguments, **options)

        return change

    def _mover(self, plain: Callable[..., Any]) -> Callable[..., Any]:
        def move(source: Any, destination: Any) -> None:
            if _is_folder(source) and self._copy_of(source):
                self._make_folder(source)
            plain(self.to_write(source, keeps_content=True), self.to_write(destination))

        return move

    def _linker(self, plain: Callable[..., Any]) -> Callable[..., Any]:
        return lambda target, path, *_arguments, **_options: plain(target, self.to_write(path))

    def cover_tensorflow(self, tf: Any) -> None:
        """Checkpoints and summaries are dropped, as their writers are native code."""
        tf.summary.create_file_writer = lambda *_arguments, **_options: tf.summary.create_noop_writer()
        tf.saved_model.save = _drop
        tf.train.CheckpointManager.save = _drop
        tf.train.Checkpoint.save = tf.train.Checkpoint.write = _drop
        tf.io.gfile.makedirs = tf.io.gfile.mkdir = self._make_folder
        tf.io.gfile.rmtree = tf.io.gfile.remove = _drop
        plain_cache = tf.data.Dataset.cache

        def cache(dataset: Any, filename: Any = "", name: str | None = None) -> Any:
            is_new_file = isinstance(filename, (str, os.PathLike)) and filename and not _exists(f"{filename}.index")
            return plain_cache(dataset, self.to_write(filename) if is_new_file else filename, name=name)

        tf.data.Dataset.cache = cache

    def cover_keras(self, keras: Any) -> None:
        keras.Model.save = keras.Model.save_weights = keras.Model.export = _drop
        keras.models.save_model = _drop


def _drop(*_arguments: Any, **_options: Any) -> str:
    return ""


def _exists(path: Any) -> bool:
    return os.access(path, os.F_OK)


def _is_folder(path: Any) -> bool:
    return _exists(os.path.join(os.fsdecode(path), "."))


def _make_folders(path: str) -> None:
    if not _exists(path):
        _make_folders(os.path.dirname(path))
        try:
            _mkdir(path)
        except FileExistsError:
            return
