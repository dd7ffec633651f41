"""The models and inputs of engines.py. Run by a release's Python."""

from __future__ import annotations

from typing import Any

import keras
import numpy

layers = keras.layers


def _blocks(value: Any) -> Any:
    for _ in range(4):
        value = layers.LayerNormalization()(value + layers.MultiHeadAttention(4, 64)(value, value))
        value = layers.LayerNormalization()(value + layers.Dense(256)(layers.Dense(1024, activation="gelu")(value)))
    return value


def _encoder() -> Any:
    start = keras.Input((None, 256), name="x")
    return keras.Model(start, layers.Dense(10)(layers.GlobalAveragePooling1D()(_blocks(start))))


class Positions(keras.layers.Layer):
    def build(self, _shape: Any) -> None:
        self.table = self.add_weight((512, 256), name="table")

    def call(self, x: Any) -> Any:
        return x + self.table[: keras.ops.shape(x)[1]]

    def compute_mask(self, _x: Any, mask: Any) -> Any:
        return mask


def _bert() -> Any:
    start = keras.Input((None,), dtype="int32", name="x")
    value = _blocks(layers.LayerNormalization()(Positions()(layers.Embedding(30000, 256, mask_zero=True)(start))))
    return keras.Model(start, layers.Dense(10)(layers.Dense(256, activation="tanh")(value[:, 0])))


def _unet() -> Any:
    def twice(value: Any, channels: int) -> Any:
        for _ in range(2):
            value = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(channels, 3, padding="same")(value)))
        return value

    value = start = keras.Input((None, None, 3), name="x")
    skipped = []
    for channels in (16, 32, 64):
        skipped.append(twice(value, channels))
        value = layers.MaxPooling2D()(skipped[-1])
    value = twice(value, 128)
    for channels in (64, 32, 16):
        value = twice(layers.Concatenate()([layers.Conv2DTranspose(channels, 2, 2)(value), skipped.pop()]), channels)
    return keras.Model(start, layers.Conv2D(2, 1)(value))


def _application(kind: Any) -> Any:
    return kind(weights=None, classifier_activation=None, input_tensor=keras.Input((224, 224, 3), name="x"))


_BUILDERS = {
    "resnet50": lambda: _application(keras.applications.ResNet50),
    "mobilenet_v2": lambda: _application(keras.applications.MobileNetV2),
    "encoder": _encoder,
    "gru": lambda: keras.Sequential([keras.Input((None, 32), name="x"), layers.GRU(128), layers.Dense(10)]),
    "unet": _unet,
    "bert": _bert,
    "mlp": lambda: keras.Sequential(
        [keras.Input((32,), name="x"), layers.Dense(128, "relu"), layers.Dense(128, "relu"), layers.Dense(10)]
    ),
}


def make(name: str) -> None:
    """With biases and statistics that are not zero, as a trained model has."""
    model = _BUILDERS[name]()
    source = numpy.random.RandomState(0)
    for each in model.weights:
        if "kernel" in each.name:
            depthwise = "depthwise" in each.path
            inputs = numpy.prod(each.shape[:2] if depthwise else each.shape[:-1])
            each.assign(source.uniform(-1, 1, each.shape) * (3 / inputs) ** 0.5)
        else:
            each.assign(source.uniform(-0.1, 0.1, each.shape) + ("gamma" in each.name or "variance" in each.name))
    model.save(f"{name}.keras")
    model.export(name, verbose=False)


def load(name: str) -> Any:
    return keras.models.load_model(f"{name}.keras", custom_objects={"Positions": Positions})
