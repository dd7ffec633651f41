#!/usr/bin/python
"""Run TensorFlow's configure, and check what it wrote."""

from __future__ import annotations

DOCUMENTATION = r"""
module: tensorflow_configure
short_description: Run TensorFlow's configure, and check what it wrote
version_added: 0.1.0
author: The Tensorsmith developers
description:
  - Makes the edits to the tree that known incompatibilities call for.
  - Runs the tree's own C(./configure) with every question answered, no prompt and a time limit.
  - configure exits 0 on several wrong answers. So this reads C(.tf_configure.bazelrc) back, and fails if that is not
    what was asked. The previous file is then put back.
  - Nothing changes if the tree was configured with the same answers and the file is untouched.
extends_documentation_fragment: [tensorsmith.hpc.workspace, tensorsmith.hpc.site]
"""

EXAMPLES = r"""
- name: Configure the tree
  tensorsmith.hpc.tensorflow_configure:
    source: /scratch/tensorflow-2.20.0
    bazel: "{{ bazel_result.bazel }}"
    python: "{{ python_env_result.python }}"
    compiler: /usr/lib/llvm-18/bin/clang
    options:
      xla: false
"""

RETURN = r"""
commands:
  description: The command that configures the tree, as one would type it.
  returned: success
  type: list
  elements: str
"""

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.arguments import argument_spec
from ..module_utils._base.context import Context, Outcome
from ..module_utils._build.steps import perform
from ..module_utils._build.workspace import WorkspaceRequest
from ..module_utils._entry import SITE, execute

SPEC = argument_spec(WorkspaceRequest) | SITE


def work(params: Mapping[str, Any], context: Context) -> Outcome:
    return perform("configure", params, context)


if __name__ == "__main__":
    execute(work, spec=SPEC)
