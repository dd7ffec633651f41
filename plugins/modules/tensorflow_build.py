#!/usr/bin/python
"""Compile a configured TensorFlow tree to a wheel."""

from __future__ import annotations

DOCUMENTATION = r"""
module: tensorflow_build
short_description: Compile a configured TensorFlow tree to a wheel
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Has the compiler and Bazel check their flags, compiles the riskiest targets and then the rest, runs the tree's
    packaging step, and puts the wheel in the store under its build key.
  - Adds the flags that known incompatibilities call for.
  - The build is detached from the connection. If one of that key is running, this attaches to it. Progress is shown.
  - If the store has that key, with its digests intact, nothing changes and Bazel is not started.
  - Run M(tensorsmith.hpc.tensorflow_configure) first, with the same arguments.
extends_documentation_fragment: [tensorsmith.hpc.workspace, tensorsmith.hpc.site]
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
  heap_mib:
    description: The heap of Bazel's JVM. With 0, a quarter of the memory, from 2 to 8 GiB.
    type: int
    default: 0
  cache_dir:
    description: A folder for Bazel's disk and repository caches. If empty, there are none.
    type: str
    default: ""
  cache_mib:
    description: The size that those are cut to after each build. With 0, 50 GiB.
    type: int
    default: 0
  remote_cache:
    description: The URL of Bazel's remote cache. It may hold a user and a password.
    type: str
    default: ""
  wait:
    description: Whether to wait for the wheel. If not, it returns once the checks have passed.
    type: bool
    default: true
  remote_cache_login:
    description: Set by the action plugin, which takes it out of O(remote_cache) so that it reaches no log.
    type: str
  executor:
    description: Where it compiles. With V(slurm), compute nodes must see all of the paths given here.
    type: str
    choices: [local, slurm]
    default: local
  slurm:
    description: The job's C(partition), C(account), C(time), C(constraint), and a list of more C(options) for sbatch.
    type: dict
    default: {}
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
running:
  description: Whether it is still being built.
  returned: success
  type: bool
attached:
  description: Whether an earlier run had started it.
  returned: when Bazel was run
  type: bool
log:
  description: The path of the full log.
  returned: when Bazel was run
  type: str
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.context import Context, Outcome
from ..module_utils._build.detached import build
from ..module_utils._entry import MAPPING, SITE, SWITCH, TEXT, WORKSPACE, ArgumentSpec, execute

SPEC: ArgumentSpec = {
    **WORKSPACE,
    **SITE,
    "store": {"type": "path", "required": True},
    "key": {**TEXT, "no_log": False},
    "repositories": {"type": "dict", "default": {}},
    "jobs": {"type": "int", "default": 0},
    "memory_mib": {"type": "int", "default": 0},
    "offline": SWITCH,
    "heap_mib": {"type": "int", "default": 0},
    "cache_dir": TEXT,
    "cache_mib": {"type": "int", "default": 0},
    "remote_cache": TEXT,
    "remote_cache_login": {"type": "str", "no_log": True},
    "wait": {"type": "bool", "default": True},
    "executor": {"type": "str", "choices": ["local", "slurm"], "default": "local"},
    "slurm": MAPPING,
}


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return build(params, context)


if __name__ == "__main__":
    execute(SPEC, work)
