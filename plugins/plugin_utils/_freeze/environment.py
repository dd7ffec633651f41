"""The Python environment that a model is frozen from."""

from __future__ import annotations

import os
from pathlib import Path

from ...module_utils._base.errors import Failure
from ...module_utils._base.layout import Prefix
from ...module_utils._base.process import attempt, last_lines
from ...module_utils._release.release import site_packages
from .._running.layering import is_layer
from .._running.live import Live, look

_NAME_THE_RELEASE = "import _tensorsmith_startup as hook; print(hook.__file__.rpartition('/env/lib')[0])"


def users_python(prefix: Prefix, profile: str) -> tuple[Live, Path | None]:
    """The release that the user's `python` starts, and the active environment on top of it, if there is one."""
    active = os.environ.get("VIRTUAL_ENV", "")
    if not active or not is_layer(Path(active)):
        return look(prefix, profile=profile), None
    done = attempt([Path(active, "bin/python"), "-c", _NAME_THE_RELEASE], dict(os.environ))
    if done.returncode:
        raise Failure(
            f"The Python of {active} does not start. {last_lines(done.stderr, 1)}",
            f"Run `tensorsmith venv {active}`, or deactivate it.",
        )
    release = Path(last_lines(done.stdout, 1).strip())
    return look(Prefix(release.parents[1]), profile=profile, release=release.name), Path(active)


def has_unguarded_load(live: Live) -> bool:
    """Whether the release has the `tensorsmith.load` of a single file, which takes only the TensorFlow form."""
    return (site_packages(live.prefix.release(live.release)) / "tensorsmith.py").exists()
