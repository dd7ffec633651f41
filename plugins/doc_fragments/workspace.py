"""Options that tensorflow_configure and tensorflow_build share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  source:
    description: The top folder of a TensorFlow source tree on the node.
    type: path
    required: true
  bazel:
    description: A Bazel that the tree accepts, such as the role C(tensorsmith.hpc.bazel) returns.
    type: path
    required: true
  python:
    description: The Python that the wheel is for, such as the role C(tensorsmith.hpc.python_env) returns.
    type: path
    required: true
  compiler:
    description:
      - The path of C(gcc) or C(clang).
      - If empty, the compiler that the tree downloads for itself, or else C(/usr/bin/gcc).
    type: str
    default: ""
  work_dir:
    description: A folder on a local disk for Bazel's output and the log. If empty, O(source) with C(.work) added.
    type: path
    default: ""
  path:
    description: Folders with build tools, to search before the system's.
    type: list
    elements: str
    default: []
  modules:
    description: Site modules to load. Nothing else comes from the login environment.
    type: list
    elements: str
    default: []
  options:
    description: What shapes the wheel. Give both modules the same.
    type: dict
    default: {}
    suboptions:
      package:
        description: What to build.
        type: str
        choices: [tensorflow, tflite_runtime]
        default: tensorflow
      cpu_flags:
        description: Flags such as C(-march=znver3). They reach target code, and not the tools that the build runs.
        type: list
        elements: str
        default: []
      compiler_flags:
        description: Other flags for target code, such as C(-O3).
        type: list
        elements: str
        default: []
      libcxx:
        description: Whether to use LLVM's libc++.
        type: bool
        default: false
      xla:
        description: Whether to build XLA.
        type: bool
        default: true
      system_libs:
        description: Dependencies to take from the system, by their names in C(TF_SYSTEM_LIBS).
        type: list
        elements: str
        default: []
      bazel_flags:
        description: Extra flags for C(bazel build). They come last, so they win.
        type: list
        elements: str
        default: []
attributes:
  check_mode:
    description: Reports whether a real run would change anything.
    support: full
  diff_mode:
    description: Shows what changes.
    support: full
"""
