"""Convolutions that show, in oneDNN's own log, how much of its fast code this build has on this CPU.

A copy of this file is run by the release's own Python, 3.7 at the oldest.
"""

from __future__ import annotations

from typing import Any, NamedTuple

MARK = "tensorsmith-sample "


class Sample(NamedTuple):
    group: str
    images: tuple[int, ...]
    weights: tuple[int, ...]
    stride: int = 1
    dilation: int = 1


SAMPLES = (
    Sample("ordinary", (2, 9, 9, 16), (3, 3, 16, 16)),
    Sample("ordinary", (2, 9, 9, 3), (5, 5, 3, 16), stride=2),
    Sample("common", (1, 9, 9, 16), (3, 3, 16, 16)),
    Sample("common", (2, 9, 9, 16), (3, 3, 16, 16), dilation=2),
    Sample("common", (2, 2, 2, 16), (3, 3, 16, 16)),
    Sample("common", (2, 5, 5, 5, 16), (3, 3, 3, 16, 16)),
    Sample("rare", (2, 32, 32, 3), (16, 16, 3, 16), stride=16),
    Sample("rare", (2, 1, 2, 2, 16), (5, 5, 5, 16, 16)),
)


def with_gradients(tf: Any, sample: Sample, images: Any, weights: Any) -> list[Any]:
    """The convolution, and the gradients of half its squares' sum."""
    convolve = tf.nn.conv3d if len(sample.images) == 5 else tf.nn.conv2d
    axes = len(sample.images) - 2
    with tf.GradientTape() as tape:
        tape.watch([images, weights])
        strides = [1, *[sample.stride] * axes, 1]
        result = convolve(images, weights, strides, "SAME", dilations=[1, *[sample.dilation] * axes, 1])
        loss = tf.nn.l2_loss(result)
    return [result, *tape.gradient(loss, [images, weights])]


def main() -> None:
    import tensorflow as tf

    for sample in SAMPLES:
        print(MARK + sample.group, flush=True)
        with_gradients(tf, sample, tf.ones(sample.images), tf.ones(sample.weights))


if __name__ == "__main__":
    main()
