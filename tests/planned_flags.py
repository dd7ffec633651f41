"""What a planned Bazel command tells the compiler."""

import re

KERNEL = "tensorflow/core/kernels/cast_op.cc"
OTHER_FILE = "tensorflow/core/framework/tensor.cc"


def flags_of(planned, path):
    """The compiler's flags that a planned command gives to one file, in Bazel's order."""
    flags = [word.removeprefix("--copt=") for word in planned["command"] if word.startswith("--copt=")]
    for word in planned["command"]:
        if word.startswith("--per_file_copt="):
            files, _, file_flags = word.removeprefix("--per_file_copt=").partition("@")
            matching = [pattern for pattern in files.split(",") if re.search(pattern.removeprefix("-"), path)]
            if matching and not any(pattern.startswith("-") for pattern in matching):
                flags += file_flags.split(",")
    return flags
