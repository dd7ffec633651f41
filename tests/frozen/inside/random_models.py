"""Seeded random models of Keras's layers, frozen with every engine and compared with Keras on hostile inputs.

Run inside a release that has both engines: python random_models.py FIRST_SEED COUNT
"""

import collections
import gc
import os
import random
import sys
import tempfile
from unittest import mock

import keras
import numpy
from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._workloads import proving
from freezing_here import ENGINES, Frozen, differences, is_served_by_engine, outcome

layers, ops = keras.layers, keras.ops
ACTIVATIONS = (
    *("relu", "relu", "relu6", "leaky_relu", "elu", "selu", "celu", "gelu", "silu"),
    *("mish", "tanh", "sigmoid", "hard_sigmoid", "hard_silu", "hard_tanh", "softplus", "softsign", "softmax"),
    *("log_softmax", "log_sigmoid", "exponential", "squareplus", "soft_shrink", "hard_shrink", "linear", "linear"),
)
FUNCTIONS = (ops.log, ops.sqrt, ops.square, ops.abs, ops.sin, ops.log1p, ops.expm1, ops.erf, ops.reciprocal, ops.floor)
SPECIAL_FLOATS = (numpy.nan, numpy.inf, -numpy.inf, 0.0, 1e30, -1e30, 1e-30, 89.0, -104.0)
SPECIAL_INTEGERS = (-1, -51, 50, 49, 700, 2**24 + 1, 123456789, 2**31 - 1, -(2**31))


def _any_rank(pick):
    width = pick.randint(1, 6)
    activation = pick.choice(ACTIVATIONS)
    return [
        layers.Dense(width, activation),
        layers.Dense(width, activation, use_bias=False),
        layers.Activation(activation),
        layers.BatchNormalization(),
        layers.LayerNormalization(),
        layers.UnitNormalization(),
        layers.Dropout(0.5),
        layers.Rescaling(pick.choice((1 / 255, 3.0)), pick.choice((0.0, -1.0))),
        layers.ReLU(max_value=pick.choice((None, 2.0)), negative_slope=pick.choice((0.0, 0.1))),
        lambda x: layers.BatchNormalization()(layers.Dense(width)(x)),
        lambda x: pick.choice((layers.Add, layers.Multiply, layers.Maximum, layers.Subtract, layers.Average))()(
            [x, layers.Dense(x.shape[-1], activation)(x)]
        ),
        lambda x: layers.Concatenate()([x, layers.Dense(width, activation)(x)]),
        lambda x: x / layers.Dense(1, activation)(x),
        pick.choice(FUNCTIONS),
    ]


def _window(pick):
    return {"strides": pick.choice((1, 1, 2)), "padding": pick.choice(("same", "valid"))}


def _for_sequences(pick):
    width = pick.randint(1, 6)
    recurrent = pick.choice((layers.GRU, layers.LSTM, layers.SimpleRNN))
    return [
        layers.Conv1D(width, pick.randint(1, 3), activation=pick.choice(ACTIVATIONS), **_window(pick)),
        layers.Conv1D(width, 2, dilation_rate=2, padding="causal"),
        layers.SeparableConv1D(width, 3, **_window(pick)),
        layers.Conv1DTranspose(width, 3, **_window(pick)),
        pick.choice((layers.MaxPooling1D, layers.AveragePooling1D))(2, **_window(pick)),
        pick.choice((layers.UpSampling1D(), layers.ZeroPadding1D(), layers.Cropping1D((1, 0)))),
        pick.choice((layers.GlobalAveragePooling1D, layers.GlobalMaxPooling1D))(),
        pick.choice((recurrent(width, return_sequences=pick.random() < 0.5), layers.Bidirectional(recurrent(width)))),
        lambda x: layers.MultiHeadAttention(2, width)(x, x, use_causal_mask=pick.random() < 0.5),
        lambda x: layers.Attention()([x, x]),
        lambda x: ops.cumsum(x, axis=1),
        lambda x: x[:, -1],
        lambda x: x - ops.mean(x, axis=0, keepdims=True),
    ]


def _for_images(pick):
    width = pick.randint(1, 6)
    return [
        layers.Conv2D(width, pick.randint(1, 3), activation=pick.choice(ACTIVATIONS), **_window(pick)),
        lambda x: layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(width, 3, **_window(pick))(x))),
        lambda x: layers.Conv2D(width, 1, strides=2)(layers.Conv2D(width, 3, padding="same", activation="relu")(x)),
        layers.Conv2D(width, 2, dilation_rate=2, padding="same"),
        layers.DepthwiseConv2D(3, depth_multiplier=pick.randint(1, 2), **_window(pick)),
        layers.SeparableConv2D(width, 3, **_window(pick)),
        layers.Conv2DTranspose(width, pick.randint(2, 3), **_window(pick)),
        pick.choice((layers.MaxPooling2D, layers.AveragePooling2D))(pick.randint(2, 3), **_window(pick)),
        layers.UpSampling2D(interpolation=pick.choice(("nearest", "bilinear"))),
        pick.choice((layers.ZeroPadding2D(), layers.Cropping2D(1), layers.Permute((2, 1, 3)), layers.Resizing(5, 7))),
        layers.GroupNormalization(1),
        layers.PReLU(shared_axes=[1, 2]),
        pick.choice((layers.GlobalAveragePooling2D, layers.GlobalMaxPooling2D))(),
        lambda x: layers.Concatenate()([x, layers.UpSampling2D()(layers.MaxPooling2D()(x))]),
    ]


def _start(pick):
    length = pick.choice((None, None, 8))
    kind = pick.choice(("table", "table", "sequence", "image", "image", "tokens", "ids"))
    if kind == "tokens":
        start = keras.Input((length,), dtype="int32", name="x")
        return start, layers.Embedding(50, 4, mask_zero=pick.random() < 0.4)(start)
    if kind == "ids":
        start = keras.Input((3,), dtype="int64", name="x")
        return start, layers.Embedding(50, 4)(ops.mod(start, 50))
    shape = {"table": (pick.randint(1, 5),), "sequence": (length, 3), "image": (length, length, 3)}[kind]
    start = keras.Input(shape, name="x")
    return start, start


def random_model(seed):
    pick = random.Random(seed)
    keras.config.set_floatx("float64" if seed % 25 == 24 else "float32")
    keras.config.set_dtype_policy(keras.config.floatx())
    keras.utils.set_random_seed(seed)
    start, value = _start(pick)
    inputs, outputs = [start], []
    for _ in range(pick.randint(1, 6)):
        own = {3: _for_sequences, 4: _for_images}.get(len(value.shape))
        choices = own(pick) if own and pick.random() < 0.6 else _any_rank(pick)
        try:
            after = pick.choice(choices)(value)
        except ValueError:  # the layer does not suit this shape
            continue
        if 0 not in after.shape:
            value = after
        if pick.random() < 0.1:
            outputs.append(value)
    if len(value.shape) == 2 and pick.random() < 0.3:
        inputs.append(keras.Input((2,), name="extra"))
        value = layers.Dense(3, pick.choice(ACTIVATIONS))(layers.Concatenate()([value, inputs[-1]]))
    if pick.random() < 0.1:
        outputs.append(ops.argmax(value, axis=-1))
    named = [layers.Identity(name=f"y{number}")(each) for number, each in enumerate([*outputs, value])]
    model = keras.Model(inputs if inputs[1:] else start, named)
    source = numpy.random.RandomState(seed)
    for weight in model.weights if seed % 4 else ():  # a new model's biases are zero, and a trained one's are not
        if len(weight.shape) == 1 and "seed" not in weight.name:
            weight.assign(source.uniform(0.2 if "variance" in weight.name else -1, 1, weight.shape))
    return model


def hostile_inputs(model, seed):
    source = numpy.random.RandomState(seed)
    for number in range(24):
        rows, length = (2, 12) if number % 3 == 0 else (source.randint(1, 6), source.choice((1, 2, 3, 7, 12, 20, 33)))
        scale = (1, 1, 1e-6, 10, 100, 1e4, 1e7, 1e20)[number % 8]
        arrays = []
        for each in model.inputs:
            shape = [rows, *(size or length + axis * (number % 5 == 4) for axis, size in enumerate(each.shape[1:]))]
            is_float = "float" in each.dtype
            values = source.randn(*shape) * scale if is_float else source.randint(0, 50, shape)
            array = (numpy.abs(values) if number % 4 == 1 else values).astype(each.dtype)
            if number >= 15:
                array.flat[source.randint(array.size)] = (SPECIAL_FLOATS if is_float else SPECIAL_INTEGERS)[number - 15]
            arrays.append(array)
        yield arrays


def is_wrong(model, arrays, got, right):
    """A difference is excused only where Keras's own answer moves as far when the last bits of its numbers change."""
    if got is None or right is None:
        return got is not right and not (got is None and _has_vanished(model, arrays))
    if [(each.shape, each.dtype) for each in got] != [(each.shape, each.dtype) for each in right]:
        return True
    wrong = [differences(ours, theirs) for ours, theirs in zip(got, right, strict=True)]
    weights = model.get_weights()
    source = numpy.random.RandomState(0)

    def nudged(array):
        if array.dtype.kind != "f":
            return array
        return (array * (1 + 4 * numpy.finfo(array.dtype).eps * source.randn(*array.shape))).astype(array.dtype)

    for _ in range(12):
        if not any(each.any() for each in wrong):
            break
        model.set_weights([nudged(each) for each in weights])
        others = outcome(_caller(model), *map(nudged, arrays))
        for mask, ours, theirs, other in zip(wrong, got, right, others, strict=True):
            with numpy.errstate(all="ignore"):
                mask &= ~(numpy.abs(ours - theirs) <= 10 * numpy.abs(other - theirs)) & differences(ours, other)
    model.set_weights(weights)
    return any(each.any() for each in wrong)


def _has_vanished(model, arrays):
    """Whether some layer's result is empty. Keras raises an error for most such inputs, and we do for all."""
    tensors = [each.output for each in model.operations if not isinstance(each.output, list | tuple)]
    inner = outcome(_caller(keras.Model(model.input, tensors)), *arrays)
    return any(each.size == 0 for each in inner)


def _caller(model):
    return lambda *arrays: model(list(arrays) if arrays[1:] else arrays[0])


def try_model(seed, tally):
    """Returns a line for each wrong answer. `tally` counts what happened."""
    model = random_model(seed)
    model.save("model.keras")
    shapes = {"x": [2, *(size or 12 for size in model.inputs[0].shape[1:])]}
    example = [numpy.zeros(shapes["x"], model.inputs[0].dtype), numpy.zeros((2, 2))][: len(model.inputs)]
    if outcome(_caller(model), *example) is None:
        tally["models that Keras cannot run"] += 1
        return []
    frozen = Frozen("model.keras", shapes=shapes)
    tally["models"] += 1
    tally["models with a rewrite left out"] += bool(frozen.made["left_out"])
    with mock.patch.object(
        proving, "rows_pay", return_value=seed % 2 == 1
    ):  # a stand-in, as these models are too small
        loaded = {engine: frozen.on(engine) for engine in ("tf", *ENGINES)}
    for engine in ENGINES:
        tally[f"models on {engine}"] += loaded[engine] is not None
        if reason := frozen.refusals.get(engine) or frozen.only_timed_shape[engine]:
            print(f"Seed {seed}, {engine}{', other shapes' if loaded[engine] else ''}: {reason}", flush=True)
    faults = []
    for number, arrays in enumerate(hostile_inputs(model, seed)):
        right = outcome(_caller(model), *arrays)
        tally["calls that Keras refuses"] += right is None
        for engine, each in loaded.items():
            if each is None:
                continue
            tally["calls"] += 1
            if engine != "tf":
                tally[f"calls served by {engine}"] += bool(is_served_by_engine(each, *arrays))
            if is_wrong(model, arrays, outcome(each, *arrays), right):
                faults.append(f"WRONG: seed {seed}, {engine}, input {number}")
    return faults


def main(first, count):
    tally = collections.Counter()
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                faults = try_model(seed, tally)
            except Exception as error:
                faults = [f"FAILED: seed {seed}: {error!r}"]
        tally["wrong answers and failures"] += len(faults)
        for fault in faults:
            print(fault, flush=True)
        keras.backend.clear_session()
        gc.freeze()  # or each collection goes through all of TensorFlow again
        print(f"Seed {seed} is done.", file=sys.stderr, flush=True)
    print(dict(sorted(tally.items())))
    return int(tally["wrong answers and failures"] > 0)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
