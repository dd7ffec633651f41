#!/usr/bin/python
"""Compile a configured TensorFlow tree to a wheel."""

from __future__ import annotations

DOCUMENTATION = r"""
module: tensorflow_build
short_description: Compile a configured TensorFlow tree to a wheel
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Has the compiler and Bazel check their flags, runs Bazel, runs the tree's packaging step, and puts the wheel in
    the store under its build key.
  - If the store has that key, with its digests intact, nothing changes and Bazel is not started.
  - Run M(tensorsmith.hpc.tensorflow_configure) first, with the same arguments.
extends_documentation_fragment: tensorsmith.hpc.workspace
options:
  store:
    description: The wheel store, which gets one folder for each build key.
    type: path
    required: true
  key:
    description: The build key. If empty, it is worked out from the source, options, compiler, Python and system.
    type: str
    default: ""
  repositories:
    description: Bazel repositories to override, as names mapped to folders on the node.
    type: dict
    default: {}
  jobs:
    description: Parallel compiles. With 0, as many as the CPUs and memory allow.
    type: int
    default: 0
  memory_mib:
    description: The memory that Bazel plans with. With 0, all that this process may use.
    type: int
    default: 0
  offline:
    description: Whether to run Bazel with no network.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Build the wheel
  tensorsmith.hpc.tensorflow_build:
    source: /scratch/tensorflow-2.20.0
    bazel: "{{ bazel_result.bazel }}"
    python: "{{ python_env_result.python }}"
    compiler: /usr/lib/llvm-18/bin/clang
    store: /opt/tensorflow/wheels
    repositories:
      eigen_archive: /scratch/eigen
    options:
      xla: false
      cpu_flags: [-march=znver3]
      bazel_flags: [--config=nogcp]
  register: built
"""

RETURN = r"""
key:
  description: The build key.
  returned: success
  type: str
wheel:
  description: The wheel's path in the store.
  returned: when the wheel exists
  type: str
sha256:
  description: The wheel's digest.
  returned: when the wheel exists
  type: str
commands:
  description: The commands that made the wheel, or in check mode would, as one would type them.
  returned: success
  type: list
  elements: str
log:
  description: The path of the full log.
  returned: when Bazel was run
  type: str
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._build.steps import perform
from ..module_utils._entry import SWITCH, TEXT, WORKSPACE, Spec, execute

SPEC: Spec = {
    **WORKSPACE,
    "store": {"type": "path", "required": True},
    "key": {**TEXT, "no_log": False},
    "repositories": {"type": "dict", "default": {}},
    "jobs": {"type": "int", "default": 0},
    "memory_mib": {"type": "int", "default": 0},
    "offline": SWITCH,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return perform("build", params, context)


if __name__ == "__main__":
    execute(SPEC, work)
