"""Models that an engine, left alone, answers wrongly. Each must give the original's answer, or its error."""

from concurrent.futures import ThreadPoolExecutor

import keras
import numpy
import pytest
import tensorflow as tf
from ansible_collections.tensorsmith.hpc.plugins.module_utils._in_release import runners
from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._workloads import freezing, proving
from freezing_here import ENGINES, Frozen, agree, is_served_by_engine, litert_fails_sigmoid, outcome

layers = keras.layers
NAN = numpy.nan


def chain(start, *steps):
    return keras.Sequential([start, *steps])


def ones(width, activation=None):
    return layers.Dense(width, activation, kernel_initializer="ones")


def remainder():
    user = keras.Input((), dtype="int64")
    return keras.Model(user, layers.Embedding(1000, 4)(keras.ops.mod(user, 1000)))


def hidden_nan():
    """The engines' ReLU turns the logarithm's NaN into 0."""
    x = keras.Input((2,))
    return keras.Model(x, layers.Dense(4, "relu")(keras.ops.log(ones(1)(x))))


def hidden_overflow():
    x = keras.Input((2,))
    large = layers.Dense(2, kernel_initializer=keras.initializers.Constant(1e16))
    return keras.Model(x, ones(1, "relu")(large(large(x)) * numpy.float32([1, -0.5])))


def classes():
    """The sigmoid makes ties, which the engines may break differently."""
    x = keras.Input((3,))
    return keras.Model(x, keras.ops.argmax(keras.ops.sigmoid(x), axis=-1))


# A model, inputs that the engine must serve itself, and inputs that it must not get wrong.
CASES = {
    "softplus": (
        lambda: chain(keras.Input((1,)), ones(1, "softplus")),
        [[[270]], [[-40]], [[1e6]]],
        [[[1e30]], [[NAN]]],
    ),
    "remainder": (remainder, [[4000001, -7]], [[20000001, 123456789], [2**40 + 3, 7]]),
    "tokens": (
        lambda: chain(keras.Input((None,), dtype="int32"), layers.Embedding(200, 4)),
        [[[199, -1, 3]]],
        [[[1, 200]], [[-201]]],
    ),
    "hidden NaN": (hidden_nan, [[[1, 2]]], [[[1, -2], [1, 2]], [[0, 0]]]),
    "hidden overflow": (hidden_overflow, [[[1e-12, 1e-12]]], [[[1e7, 1e7]]]),
    "normalised": (lambda: chain(keras.Input((2,)), layers.UnitNormalization()), [[[1e-8, 3e-7]]], [[[1e20, 1e20]]]),
    "GELU's tail": (
        lambda: chain(keras.Input((1,)), layers.Activation("gelu"), ones(1)),
        [[[1]], [[-1], [2]]],
        [[[-5], [-6]]],
    ),
    "cancelled root": (
        lambda: chain(keras.Input((1,)), layers.Activation("squareplus")),
        [[[1]], [[-9], [1e6]]],
        [[[-13569.645], [-2.9e7]]],
    ),
    "groups": (
        lambda: chain(keras.Input((None, 4)), layers.Conv1D(4, 3, groups=2)),
        [numpy.ones((1, 5, 4)), numpy.ones((2, 9, 4))],
        [numpy.ones((1, 2, 4))],
    ),
    "classes": (classes, [[[0, 2, 1]]], [[[16, 16.5, 17]], [[30, 40, 50]]]),
    "too small": (
        lambda: chain(keras.Input((None, 1)), layers.Conv1D(2, 3, activation="relu"), layers.Cropping1D(1)),
        [numpy.ones((3, 5, 1)), numpy.ones((1, 300, 1))],
        [numpy.ones((1, length, 1)) for length in (1, 2, 3, 4)],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_each_engine_serves_what_it_can_and_leaves_the_rest_to_tensorflow(name):
    make, served, hostile = CASES[name]
    model = make()
    model.save("model.keras")
    (spec,) = model.inputs
    samples = numpy.asarray(served[0], spec.dtype)
    numpy.save("samples.npy", samples)
    frozen = Frozen("model.keras", batch=len(samples), samples="samples.npy")
    for engine in ("litert", "openvino"):
        loaded = frozen.on(engine)
        if (name, engine) == ("classes", "litert") and litert_fails_sigmoid():
            assert "fails the test of Sigmoid" in frozen.refusals[engine]
            continue
        assert loaded, frozen.refusals
        for number, values in enumerate([*served, *hostile]):
            x = numpy.asarray(values, spec.dtype)
            assert agree(outcome(loaded, x), outcome(model, x)), (engine, x)
            assert is_served_by_engine(loaded, x) == (number < len(served)), (engine, x, frozen.only_timed_shape)


@pytest.mark.parametrize("first", ["linear", keras.ops.log])
def test_a_nan_is_passed_on_as_keras_passes_it_on(first):
    """With oneDNN, TensorFlow's fused ReLU gives 0 for it."""
    x = keras.Input((3,))
    model = keras.Model(x, layers.Dense(16, "relu", bias_initializer="ones")(keras.activations.get(first)(x)))
    model.save("model.keras")
    frozen = Frozen("model.keras")
    assert frozen.made["left_out"] == []
    for value in (NAN, -1):
        values = numpy.float32([[1, value, 2], [1, 2, 3]])
        assert agree(outcome(frozen.on("tf"), values), outcome(model, values))


def test_float64_stays_with_tensorflow():
    model = chain(keras.Input((2,), dtype="float64"), layers.Dense(8, "tanh", dtype="float64"))
    model.save("model.keras")
    frozen = Frozen("model.keras")
    assert [frozen.on(engine) for engine in ENGINES] == [None] * 3
    assert "float64" in frozen.refusals["openvino"]
    x = numpy.random.rand(5, 2)
    assert agree(outcome(frozen.on("tf"), x), outcome(model, x))


def test_a_gru_keeps_every_rewrite_and_answers_at_any_shape():
    model = chain(keras.Input((None, 3), name="x"), layers.GRU(8), layers.Dense(2))
    model.save("model.keras")
    frozen = Frozen("model.keras", shapes={"x": [4, 10, 3]})
    assert frozen.made["left_out"] == []
    x = numpy.random.randn(3, 25, 3).astype("float32")
    assert agree(outcome(frozen.on("tf"), x), outcome(model, x))


def test_a_rewrite_that_changes_one_column_is_left_out(monkeypatch):
    def faulty_stand_in(tf, graph, _outputs):
        (node,) = (each for each in graph.node if each.op == "Const" and "ReadVariableOp" in each.name)
        node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto([[1e6, 1.01]]))

    monkeypatch.setattr(freezing, "fold_scaling", faulty_stand_in)
    model = chain(keras.Input((1,)), layers.Dense(2, use_bias=False))
    model.set_weights([numpy.float32([[1e6, 1]])])
    model.save("model.keras")
    frozen = Frozen("model.keras")
    assert frozen.made["left_out"] == ["folding"]
    assert frozen.on("tf")([[1.0]]).popitem()[1].tolist() == [[1e6, 1]]


def test_a_fault_that_shows_only_at_large_values_narrows_the_engines_range(monkeypatch):
    """With the safe form and the trials switched off, this is LiteRT's real softplus."""
    monkeypatch.setattr(proving, "try_operations", lambda *arguments: None)
    monkeypatch.setattr(
        "ansible_collections.tensorsmith.hpc.plugins.plugin_utils._graphs.rebuilding.safe_form", lambda _: None
    )
    model = chain(keras.Input((8,)), layers.Activation(keras.ops.abs), layers.Activation("softplus"))
    model.save("model.keras")
    loaded = Frozen("model.keras").on("litert")
    for value, is_served in ((20, True), (100, False)):
        x = numpy.full((2, 8), value, "float32")
        assert is_served_by_engine(loaded, x) == is_served and agree(outcome(loaded, x), outcome(model, x))


def test_attention_is_right_after_a_first_call_of_length_one(monkeypatch):
    x = keras.Input((None, 3), name="x")
    model = keras.Model(x, layers.Attention()([x, x]))
    model.save("model.keras")
    frozen = Frozen("model.keras", shapes={"x": [2, 12, 3]})
    loaded = frozen.on("openvino")
    for shape in ((3, 1, 3), (5, 20, 3)):
        values = numpy.random.randn(*shape).astype("float32")
        assert is_served_by_engine(loaded, values) and agree(outcome(loaded, values), outcome(model, values))
    monkeypatch.setattr(runners, "_OPENVINO_WITH_OPEN_SIZES", {})
    assert frozen.on("openvino") and frozen.only_timed_shape["openvino"].startswith("On the shape")


def test_threads_can_share_a_model_whose_shapes_change():
    model = chain(keras.Input((None, 8), name="x"), layers.Dense(8, "relu"))
    model.save("model.keras")
    loaded = Frozen("model.keras", shapes={"x": [1, 4, 8]}).on("litert")
    inputs = [numpy.random.randn(1 + number % 3, 1 + number % 7, 8).astype("float32") for number in range(100)]
    with ThreadPoolExecutor(4) as pool:
        results = [list(each.values()) for each in pool.map(loaded, inputs)]
    assert all(agree(got, outcome(model, x)) for got, x in zip(results, inputs, strict=True))


def test_xla_compiles_only_for_shapes_that_come_up_often():
    chain(keras.Input((3,)), layers.Dense(2)).save("model.keras")
    loaded = Frozen("model.keras").on("xla")
    assert is_served_by_engine(loaded, tf.ones((2, 3)))
    assert [is_served_by_engine(loaded, tf.ones((5, 3))) for _ in range(17)] == [False] * 15 + [True] * 2
