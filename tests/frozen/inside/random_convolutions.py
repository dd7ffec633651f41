"""random_convolutions.py COUNT: traces random convolutions and poolings, and compares them with float64.

With ONEDNN_VERBOSE=1, oneDNN's log of each case follows the case's own line.
"""

import random
import sys

import numpy
import tensorflow as tf


def random_case(draw):
    """A description, a function of images and weights, and the shapes of those."""
    kind = draw.choice(["2d", "2d", "2d", "3d", "depthwise", "pool", "pool3d"])
    axes = 3 if kind.endswith("3d") else 2
    widths = [1, 2, 3, 3, 4, 5, 7] if axes == 3 or "pool" in kind else [1, 2, 3, 3, 3, 4, 5, 7, 9, 11, 14, 16]
    kernel = [draw.choice(widths)] * axes
    if draw.random() < 0.25:
        kernel[0] = 1
    stride = draw.choice([1, 1, 1, 2, 2, 3, 4])
    dilation = draw.choice([1, 1, 1, 2]) if stride == 1 and kind == "2d" else 1
    padding = draw.choice(["SAME", "VALID"])
    # There, TensorFlow's own 3D kernel reads other voxels than its manual says, so it is no reference.
    if kind == "3d" and min(kernel) < stride:
        padding = "VALID"
    sizes = [draw.choice([1, 2, 3, 4, 7, 8] if axes == 3 else [1, 2, 3, 4, 7, 14, 17]) for _ in kernel]
    if padding == "VALID":
        sizes = [size + (width - 1) * dilation for size, width in zip(sizes, kernel, strict=True)]
    channels = draw.choice([1, 3, 8, 16, 20])
    outputs = draw.choice([1, 1, 2]) if kind == "depthwise" else draw.choice([1, 3, 10, 16])
    strides = [1, *[stride] * axes, 1]

    def compute(images, weights):
        if kind == "depthwise":
            return tf.nn.depthwise_conv2d(images, weights, strides, padding)
        if "pool" in kind:
            pool = tf.nn.max_pool3d if axes == 3 else tf.nn.max_pool2d
            return pool(images, kernel, stride, padding) * tf.reduce_sum(weights)
        return tf.nn.convolution(images, weights, stride, padding, "NDHWC" if axes == 3 else "NHWC", dilation)

    images = [draw.choice([1, 2, 3]), *sizes, channels]
    weights = [1] if "pool" in kind else [*kernel, channels, outputs]
    return f"{kind} {images} {kernel} {weights} stride {stride} dilation {dilation} {padding}", compute, images, weights


def with_gradients(compute, images, weights):
    with tf.GradientTape() as tape:
        tape.watch([images, weights])
        result = compute(images, weights)
        loss = tf.nn.l2_loss(result)
    return [result, *tape.gradient(loss, [images, weights])]


def check(seed):
    draw = random.Random(seed)
    title, compute, image_shape, weight_shape = random_case(draw)
    generator = numpy.random.default_rng(seed)
    # No two values are close, so that each window has one maximum.
    images = (generator.permutation(numpy.prod(image_shape)).reshape(image_shape) / 64 - 1).astype("float32")
    weights = generator.uniform(-1, 1, weight_shape).astype("float32")
    open_sizes = draw.choice([0, 1, len(image_shape) - 1])
    known_shape = [None] * open_sizes + image_shape[open_sizes:]
    print(f"CASE {seed}: {title}, traced as {known_shape}", flush=True)

    # The outer function has a branch, so that the edit must reach a function that is called by another.
    inner = tf.function(lambda x, w: with_gradients(compute, x, w), autograph=False)
    outer = tf.function(
        lambda x, w: (
            tf.cond(tf.size(x) > 0, lambda: inner(x, w), lambda: inner(-x, w)) if seed % 4 == 0 else inner(x, w)
        ),
        input_signature=[tf.TensorSpec(known_shape), tf.TensorSpec(weight_shape)],
        autograph=False,
    )
    results = outer(images, weights)
    print("REFERENCE", flush=True)
    # TensorFlow has no 3D pooling in float64.
    dtype = "float32" if title.startswith("pool3d") else "float64"
    references = with_gradients(compute, tf.constant(images, dtype), tf.constant(weights, dtype))
    for result, reference in zip(results, references, strict=True):
        scale = float(numpy.abs(reference).max())
        numpy.testing.assert_allclose(result, reference, rtol=0, atol=3e-4 * scale, err_msg=title)


if __name__ == "__main__":
    for seed in range(int(sys.argv[1])):
        check(seed)
