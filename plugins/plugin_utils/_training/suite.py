"""Seven kinds of model that researchers train, each with made-up data that it can learn.

Runs under a release's own Python, 3.7 at the oldest. It needs only NumPy and a Keras, on any backend.
"""

from __future__ import annotations

from typing import Any, Callable, NamedTuple

import numpy

CLASSES = 10
_WORDS = 2000


class Task(NamedTuple):
    body: Callable[[Any, Any], Any]  # From Keras and the input to the last layer but one.
    shape: tuple[int, ...]  # Of one example. A sequence of words has only its length.
    batch: int
    has_words: bool = False


def _convolutional(keras: Any, value: Any) -> Any:
    layers = keras.layers
    for channels in (32, 64):
        value = layers.Conv2D(channels, 5, padding="same", activation="relu")(value)
        value = layers.MaxPooling2D()(value)
    return layers.Dense(512, activation="relu")(layers.Flatten()(value))


def _resnet(keras: Any, value: Any) -> Any:
    layers = keras.layers

    def normalised_convolution(value: Any, channels: int, size: int, stride: int) -> Any:
        value = layers.Conv2D(channels, size, stride, padding="same", use_bias=False)(value)
        return layers.BatchNormalization()(value)

    value = layers.ReLU()(normalised_convolution(value, 32, 3, 1))
    for channels, stride in ((32, 1), (64, 2), (64, 1), (128, 2)):
        shortcut = value if stride == 1 else normalised_convolution(value, channels, 1, stride)
        value = layers.ReLU()(normalised_convolution(value, channels, 3, stride))
        value = normalised_convolution(value, channels, 3, 1)
        value = layers.ReLU()(layers.Add()([value, shortcut]))
    return layers.GlobalAveragePooling2D()(value)


def _mobilenet(keras: Any, value: Any) -> Any:
    return keras.applications.MobileNetV2(input_tensor=value, weights=None, include_top=False, pooling="avg").output


def _volumetric(keras: Any, value: Any) -> Any:
    layers = keras.layers
    for channels in (16, 32):
        value = layers.Conv3D(channels, 3, padding="same", activation="relu")(value)
        value = layers.MaxPooling3D()(value)
    return layers.GlobalAveragePooling3D()(layers.Conv3D(64, 3, padding="same", activation="relu")(value))


def _encoder(keras: Any, value: Any) -> Any:
    layers = keras.layers
    value = layers.Embedding(_WORDS, 128)(value)
    for _ in range(2):
        attended = layers.MultiHeadAttention(num_heads=4, key_dim=32)(value, value)
        value = layers.LayerNormalization()(layers.Add()([value, attended]))
        widened = layers.Dense(512, activation="relu")(value)
        value = layers.LayerNormalization()(layers.Add()([value, layers.Dense(128)(widened)]))
    return layers.GlobalAveragePooling1D()(value)


def _lstm(keras: Any, value: Any) -> Any:
    return keras.layers.LSTM(128)(keras.layers.Embedding(_WORDS, 64)(value))


def _perceptron(keras: Any, value: Any) -> Any:
    for units in (256, 128):
        value = keras.layers.Dense(units, activation="relu")(value)
    return value


TASKS = {
    "convnet": Task(_convolutional, (28, 28, 1), 64),
    "resnet": Task(_resnet, (32, 32, 3), 32),
    "mobilenet": Task(_mobilenet, (96, 96, 3), 16),
    "conv3d": Task(_volumetric, (24, 24, 24, 1), 8),
    "encoder": Task(_encoder, (128,), 32, has_words=True),
    "lstm": Task(_lstm, (64,), 64, has_words=True),
    "mlp": Task(_perceptron, (64,), 32),
}


def compiled_model(keras: Any, task: Task) -> Any:
    inputs = keras.Input(task.shape, dtype="int32" if task.has_words else "float32")
    scores = keras.layers.Dense(CLASSES)(task.body(keras, inputs))
    model = keras.Model(inputs, scores)
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    return model


def examples(task: Task, batches: int) -> tuple[Any, Any]:
    """Each class has a pattern, and an example is its class's pattern with noise."""
    random = numpy.random.RandomState(0)
    labels = random.randint(0, CLASSES, batches * task.batch)
    shape = (len(labels), *task.shape)
    if task.has_words:
        patterns = random.randint(0, _WORDS, (CLASSES, *task.shape))
        words = numpy.where(random.uniform(size=shape) < 0.3, patterns[labels], random.randint(0, _WORDS, shape))
        return words.astype("int32"), labels
    levels = random.uniform(-0.5, 0.5, (CLASSES, *task.shape)).astype("float32")
    return levels[labels] + random.randint(-99, 100, shape, "int8").astype("float32") / 200, labels
