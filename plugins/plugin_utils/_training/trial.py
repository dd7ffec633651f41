"""The start of a user's script in a trial of `tune`. A `sitecustomize` on its path calls `start`.

Runs under a release's own Python, 3.7 at the oldest.
"""

from __future__ import annotations

import atexit
import itertools
import json
import os
import random
import sys
from typing import Any, Callable

from ...module_utils._in_release import script_choices
from .pacing import Pacer
from .shadow import Shadow
from .watching import Watcher

ORDER = "_TENSORSMITH_TRIAL"
SCRATCH = "_TENSORSMITH_SCRATCH"
_SEED = 0


class ImportHooks:
    """Calls a function before or after the import of some modules."""

    def __init__(self, before: dict[str, Callable[[], None]], after: dict[str, Callable[[Any], None]]) -> None:
        self._before = before
        self._after = after

    def find_spec(self, name: str, *where: Any) -> Any:
        if name not in self._after:
            return None
        specs = (finder.find_spec(name, *where) for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, specs), None)
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader, self._before.get(name), self._after[name])
        return spec


class _Loader:
    def __init__(self, plain: Any, before: Callable[[], None] | None, after: Callable[[Any], None]) -> None:
        self._plain = plain
        self._before = before
        self._after = after

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plain, name)

    def exec_module(self, module: Any) -> None:
        if self._before:
            self._before()
        self._plain.exec_module(module)
        self._after(sys.modules[module.__name__])


def start() -> None:
    """The script's own children get the shadow, but are not timed."""
    shadow = Shadow(os.environ[SCRATCH])
    shadow.install()
    if ORDER not in os.environ:
        return
    order = json.loads(os.environ.pop(ORDER))
    pacer = Pacer(os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w"), order["warm_steps"])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    watcher = Watcher(pacer)
    random.seed(_SEED)
    atexit.register(pacer.ended)

    def after_tensorflow(tf: Any) -> None:
        tf.random.set_seed(_SEED)
        shadow.cover_tensorflow(tf)
        watcher.watch_tensorflow(tf)
        script_choices.adapt_tensorflow(tf)

    def after_keras(keras: Any) -> None:
        shadow.cover_keras(keras)
        if keras.__version__.startswith("3") and keras.backend.backend() == "tensorflow":
            watcher.watch_keras(keras)
            script_choices.adapt_keras(keras)

    before = {"tensorflow": lambda: script_choices.take_up(order["choices"], order["subject"])}
    after = {"numpy": _seed_numpy, "tensorflow": after_tensorflow, "keras": after_keras}
    sys.meta_path.insert(0, ImportHooks(before, after))


def _seed_numpy(numpy: Any) -> None:
    """Every trial must train the same weights on the same batches, though the script may seed nothing."""
    numpy.random.seed(_SEED)
    if hasattr(numpy.random, "default_rng"):
        plain = numpy.random.default_rng
        seeds = itertools.count(_SEED)
        numpy.random.default_rng = lambda seed=None: plain(next(seeds) if seed is None else seed)
