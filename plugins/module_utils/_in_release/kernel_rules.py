"""Which convolutions oneDNN has fast code for. For the others it runs reference code, up to 500 times slower.

The rules come from oneDNN's own log of random convolutions, and err on the side of TensorFlow's own kernels.
Runs inside a release, on Python 3.7 too.
"""

from __future__ import annotations

from typing import NamedTuple

VARIABLE = "TENSORSMITH_KERNELS"  # Its value is one of the next three, as kernel_survey.py found for the class.
ALL_FAST = "all-fast"
FEW_SLOW = "few-slow"
MANY_SLOW = "many-slow"
# TensorFlow takes this for 0. It tells a profile that picks oneDNN's kernels one by one from a user who wants none.
ONE_BY_ONE = "false"

FORWARD = "forward"
INPUT_GRADIENT = "input gradient"
WEIGHT_GRADIENT = "weight gradient"


class Convolution(NamedTuple):
    """Sizes that the graph does not know are None."""

    direction: str
    image: tuple[int | None, ...]
    kernel: tuple[int, ...]
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    channels: int  # Of the input.
    padding: str
    groups: int = 1
    depth_multiplier: int = 0  # Only a depthwise convolution has one.


def same_padding(convolution: Convolution) -> list[tuple[int, int]] | None:
    """The zeros before and after each axis. None if they depend on a size that is not known."""
    if convolution.padding == "VALID":
        return [(0, 0)] * len(convolution.kernel)
    found = []
    for size, width, stride in zip(convolution.image, _spans(convolution), convolution.strides):
        if size is None and stride > 1:
            return None
        total = max(0, width - ((size or 1) % stride or stride))
        found.append((total // 2, total - total // 2))
    return found


def needs_padding_first(convolution: Convolution, level: str) -> bool:
    """The fast code for weight gradients cannot pad a small image, nor any volume. It does take a padded copy."""
    if convolution.direction != WEIGHT_GRADIENT or convolution.padding != "SAME":
        return False
    if len(convolution.kernel) == 3:
        return level != ALL_FAST
    if max(convolution.kernel) == 1:
        return False
    sizes = zip(convolution.image, _spans(convolution))
    return any(level == MANY_SLOW if size is None else size < width for size, width in sizes)


def is_fast(convolution: Convolution, level: str) -> bool:
    """For one that has been padded first, if it needs that and its padding is known."""
    if level == ALL_FAST:
        return True
    width = max(convolution.kernel)
    is_strided = max(convolution.strides) > 1
    if level == FEW_SLOW:
        if convolution.direction == WEIGHT_GRADIENT:
            return width <= 14
        has_narrow_groups = convolution.channels == convolution.groups or convolution.depth_multiplier > 0
        return convolution.direction == FORWARD or not (is_strided and has_narrow_groups and width > 7)

    if convolution.groups > 1 or convolution.depth_multiplier > 1:
        return False
    if convolution.direction == FORWARD:
        return True
    if convolution.direction == INPUT_GRADIENT:
        return not is_strided or width <= (5 if convolution.channels == 1 or convolution.depth_multiplier else 11)
    if needs_padding_first(convolution, level) and same_padding(convolution) is None:
        return False
    if convolution.depth_multiplier and convolution.channels % 8:
        return False
    return width <= 11 and max(convolution.dilations) == 1


def _spans(convolution: Convolution) -> list[int]:
    return [(width - 1) * dilation + 1 for width, dilation in zip(convolution.kernel, convolution.dilations)]
