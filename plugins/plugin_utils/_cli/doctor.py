"""`tensorsmith doctor`: checks this installation, as this user, on this node, and names the link that is broken."""

from __future__ import annotations

import argparse
import json
import os
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...module_utils._base.checks import Check
from ...module_utils._base.files import read_json
from ...module_utils._base.layout import Prefix
from ...module_utils._base.process import attempt, last_lines
from ...module_utils._base.records import load
from ...module_utils._nvidia.cuda_stack import CudaStack
from ...module_utils._nvidia.devices import find_devices
from ...module_utils._nvidia.fatbins import installed_gpu_code
from ...module_utils._nvidia.gpu_checks import device_links, library_link, visibility_links
from ...module_utils._release.environment import Environment
from ...module_utils._release.release import MANIFEST, is_verified, site_packages
from ...module_utils._verify.computations import compute, suite_for
from .._running.layering import is_layer
from .options import add_json, add_prefix, print_json

EXAMPLES = (
    "tensorsmith doctor",
    "srun --gres=gpu:1 tensorsmith doctor --json",
)
STATUSES = {"0": "all is well", "1": "a check failed"}
_OWN = ("tensorflow", "tflite_runtime")
_WHERE = """
import importlib.util, json, sys
def origin(name):
    try:
        return importlib.util.find_spec(name).origin
    except Exception:
        return None
print(json.dumps([origin("_tensorsmith_startup") or "", {name: origin(name) for name in sys.argv[1:]}]))
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_prefix(parser)
    add_json(parser)


def run(options: argparse.Namespace) -> int:
    checks = []
    for check in examine(options.prefix):
        checks.append(check)
        if not options.json:
            text = textwrap.indent("\n".join(filter(None, (check.detail, check.remedy))), " " * 23).lstrip()
            print(f"{'ok' if check.passed else 'BROKEN':7}{check.name:16}{text}", flush=True)
    passed = all(check.passed for check in checks)
    if options.json:
        print_json({"passed": passed, "checks": checks})
    return 0 if passed else 1


def examine(prefix: Prefix) -> Iterator[Check]:
    """Everything goes through the launcher and the user's own environment, as a job would."""
    env = dict(os.environ)
    active = Path(env["VIRTUAL_ENV"]) if env.get("VIRTUAL_ENV") else None
    if active and not is_layer(active):
        detail = f"the active environment {active} does not see this TensorFlow"
        yield Check("environment", False, detail, "Leave it, or make one with: tensorsmith venv DIR")
        return
    python = (active or prefix.root) / "bin/python"
    done = attempt([python, "-c", _WHERE, *_OWN, "keras", "numpy", "google.protobuf"], env, timeout=120)
    if done.returncode != 0:
        yield Check("release", False, last_lines(done.stderr, 1).strip(), "Run site.yml for this node.")
        return
    hook, origins = json.loads(done.stdout.splitlines()[-1])
    release = Path(hook.rpartition("/env/lib")[0])
    manifest = read_json(release / MANIFEST)
    if not is_verified(prefix, release.name):
        yield Check("release", False, f"{release} is damaged, or was never verified", "Run site.yml for this node.")
        return
    yield Check("release", True, release.name)
    yield _shadows(origins, release, active)

    suite = suite_for(manifest)
    if manifest.get("gpu"):
        links = list(
            _gpu_links(
                load(CudaStack, manifest["gpu"]), release, python, load(Environment, manifest["environment"]), env
            )
        )
        yield from links
        suite = "gpu" if any(link.name == "driver" for link in links) else suite
    tools = sorted(prefix.tools.glob("checks-*"))
    yield from compute(python, suite, env, tools, manifest)


def _shadows(origins: Mapping[str, str | None], release: Path, active: Path | None) -> Check:
    """A user may want another NumPy in their environment. A second TensorFlow hides the one that was built here."""
    others = {name: path for name, path in origins.items() if path and not Path(path).is_relative_to(release)}
    searched = [folder for folder in (*os.environ.get("PYTHONPATH", "").split(":"), os.getcwd()) if folder]
    on_path = {name for name, path in others.items() if {*map(str, Path(path).parents[1:3])} & {*searched}}
    detail = "; ".join(f"{name} from {path}" for name, path in others.items())
    if on_path or (others and not active):
        remedy = "Unset PYTHONPATH, unload the module that sets it, or leave this folder."
        return Check("python path", False, detail, remedy)
    if second := [name for name in _OWN if name in others]:
        return Check("python path", False, detail, f"Take it out of {active}: pip uninstall {second[0]}")
    return Check("python path", True, f"your own: {detail}" if others else "nothing shadows the release's packages")


def _gpu_links(
    chain: CudaStack, release: Path, python: Path, environment: Environment, env: dict[str, str]
) -> Iterator[Check]:
    devices = find_devices()
    if not devices.present:
        yield Check("gpus", True, "this node has none, so TensorFlow uses the CPU")
    else:
        yield from device_links(chain, installed_gpu_code(site_packages(release)), devices)
        yield from visibility_links(env)
    yield library_link(chain, python, environment.folders(release), env)
