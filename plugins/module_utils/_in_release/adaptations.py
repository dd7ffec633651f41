"""What a release changes in three modules. Each function gets the module of its name, just after its import.

Like startup.py, this is copied into each release, and runs on Python 3.7 too.
"""

from __future__ import annotations

import os
import site
import sys
from typing import Any

_RELEASE = __file__.rpartition("/env/lib")[0]
# With one of these options, pip does not write to this environment.
_ELSEWHERE = ("-t", "--target", "--prefix", "--root", "--python", "--dry-run", "-h", "--help")
_ADVICE = (
    "tensorsmith: this TensorFlow is shared, so pip cannot change it. Make your own environment first: "
    "tensorsmith venv ~/envs/NAME && . ~/envs/NAME/bin/activate"
)


def tensorflow(module: Any) -> None:
    """Has it rewrite graphs to bfloat16. No variable of its own does that."""
    module.config.optimizer.set_experimental_options({"auto_mixed_precision_onednn_bfloat16": True})


def pip(_module: Any) -> None:
    """A release never changes. Left alone, pip would download everything first, and as root it would succeed."""
    if os.path.realpath(sys.prefix) == os.path.realpath(f"{_RELEASE}/env") and changes_environment(sys.argv):
        # A conda release reads the user's own folder, which pip falls back to.
        to_user = site.ENABLE_USER_SITE and ("--user" in sys.argv or not os.access(sys.prefix, os.W_OK))
        if not to_user:
            sys.exit(_ADVICE)


def changes_environment(command: list[str]) -> bool:
    """Whether this is a command line of pip's that installs or removes packages where it runs."""
    program, *words = command or [""]
    verb = next((word for word in words if word in ("install", "uninstall", "show", "help", "download")), "")
    is_pip = program == "-m" or os.path.basename(program).startswith("pip")
    return is_pip and verb.endswith("install") and not any(word.partition("=")[0] in _ELSEWHERE for word in words)


def venv(module: Any) -> None:
    """With --system-site-packages, the system is this release, and not the Python that it was made from."""
    ordinary = module.EnvBuilder.create

    def create(builder: Any, env_dir: Any) -> None:
        if not builder.system_site_packages:
            ordinary(builder, env_dir)
            return
        layered = module.EnvBuilder.__new__(type(builder))
        vars(layered).update(vars(builder), with_pip=False, setup_python=_write_interpreter)  # the release has pip
        ordinary(layered, env_dir)

    module.EnvBuilder.create = create


def _write_interpreter(context: Any) -> None:
    import subprocess

    command = os.path.normpath(f"{_RELEASE}/../../bin/tensorsmith")
    status = subprocess.call([command, "venv", "--interpreter-only", "--", context.env_dir])
    if status:
        sys.exit(status)
