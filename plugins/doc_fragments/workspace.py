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
  toolkits:
    description:
      - The folders of C(cuda), C(cudnn), C(tensorrt) and C(computecpp), such as the roles of those names return.
      - Up to TensorFlow 2.17, a GPU build needs the first two. Later trees download what is not given.
    type: dict
    default: {}
  container:
    description: Where to run, as in C(container_result.container). The compiler's path is then one in the image.
    type: dict
    default: {}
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
      mkl:
        description: Whether oneDNN is built with OpenMP (C(--config=mkl)), where the tree has that.
        type: bool
        default: false
      runs_on_builder:
        description: Whether this node can run code with those flags. Bazel 5 and older then compile one copy less.
        type: bool
        default: false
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
      cuda_capabilities:
        description: The compute capabilities to build for, such as V(8.0). With none, it is a CPU build.
        type: list
        elements: str
        default: []
      cuda_compiler:
        description: What compiles device code.
        type: str
        choices: [nvcc, clang]
        default: nvcc
      cuda_version:
        description: The full version of the CUDA that a tree downloads, such as V(12.5.1). If empty, the tree's own.
        type: str
        default: ""
      cudnn_version:
        description: The same for cuDNN.
        type: str
        default: ""
attributes:
  check_mode:
    description: Reports whether a real run would change anything.
    support: full
  diff_mode:
    description: Shows what changes.
    support: full
"""
