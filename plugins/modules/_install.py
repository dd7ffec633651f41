#!/usr/bin/python
"""Install a wheel into a new release."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _install
short_description: Install a wheel into a new release
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Makes the environment, compiles its bytecode and writes its manifest. The release is not yet live.
  - Private to the collection, and may change. Use the role C(tensorsmith.hpc.tensorflow_runtime).
extends_documentation_fragment: [tensorsmith.hpc.providers, tensorsmith.hpc.site]
options:
  package:
    description: What is installed.
    type: str
    choices: [tensorflow, tflite_runtime]
    default: tensorflow
  version:
    description: Its version.
    type: str
    required: true
  python:
    description: A version or a path.
    type: str
    required: true
  node_class:
    description: The class of nodes that the release is for.
    type: str
    default: default
  build_key:
    description: The key of a wheel in the store.
    type: str
    default: ""
  wheel:
    description: A URL, or a file on the controller.
    type: str
    default: ""
  wheel_sha256:
    description: Its digest.
    type: str
    default: ""
  pip_packages:
    description: Extra Python packages.
    type: list
    elements: str
    default: []
  constraints:
    description: Limits on the packages' versions.
    type: list
    elements: str
    default: []
  modules:
    description: Site modules to load.
    type: list
    elements: str
    default: []
  requirement:
    description: The name to ask the index for, if it is not the package's.
    type: str
    default: ""
  extras:
    description: The wheel's extras to install.
    type: list
    elements: str
    default: []
  gpu:
    description: What a GPU release needs of the node.
    type: dict
    default: {}
  toolkits:
    description: The folders of the toolkits that it uses.
    type: dict
    default: {}
  system_packages:
    description: The distribution's packages that the release needs.
    type: list
    elements: str
    default: []
  mkl_root:
    description: As in C(mkl_result.path). With it, oneDNN's kernels are switched on and must run.
    type: str
    default: ""
  kind:
    description: V(venv) or V(conda).
    type: str
    default: "venv"
  blas:
    description: For a conda environment, what NumPy is linked against, V(mkl) or V(openblas).
    type: str
    default: ""
  xla:
    description: V(built) if XLA must work, and V(omitted) if it was left out of the build.
    type: str
    default: ""
  store:
    description: The wheel store. If empty, C(wheels) under the prefix.
    type: str
    default: ""
  revision:
    description: From 2, for a repair.
    type: int
    default: 0
"""

EXAMPLES = r"""
- name: Install the official wheel
  tensorsmith.hpc._install:
    prefix: /opt/tensorflow
    version: 2.20.0
    python: "3.11"
"""

RETURN = r"""
release:
  description: The release's name.
  returned: success
  type: str
path:
  description: Its folder.
  returned: success
  type: str
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._base.records import load
from ..module_utils._entry import (
    MAPPING,
    PACKAGE,
    PROVIDERS,
    REQUIRED_TEXT,
    STRINGS,
    TEXT,
    ArgumentSpec,
    execute,
    installers,
)
from ..module_utils._release.install import InstallRequest, install

SPEC: ArgumentSpec = {
    **PROVIDERS,
    "package": PACKAGE,
    "version": REQUIRED_TEXT,
    "python": REQUIRED_TEXT,
    "node_class": {"type": "str", "default": "default"},
    "build_key": {**TEXT, "no_log": False},
    "wheel": TEXT,
    "store": TEXT,
    "wheel_sha256": TEXT,
    "pip_packages": STRINGS,
    "constraints": STRINGS,
    "modules": STRINGS,
    "requirement": TEXT,
    "extras": STRINGS,
    "gpu": MAPPING,
    "toolkits": MAPPING,
    "system_packages": STRINGS,
    "mkl_root": TEXT,
    "kind": {"type": "str", "default": "venv"},
    "blas": TEXT,
    "xla": TEXT,
    "revision": {"type": "int", "default": 0},
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    spec = {**params, "gpu": params["gpu"] or None}
    return install(load(InstallRequest, {**params, "spec": spec}), installers(params, context))


if __name__ == "__main__":
    execute(SPEC, work)
