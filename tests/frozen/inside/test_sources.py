"""The forms in which models come, and the folders that freezing writes and has written."""

import json
import shutil
import sys
import warnings
from pathlib import Path

import keras
import numpy
import pytest
import tensorflow as tf
import tensorsmith
import tf_keras
from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._workloads.refusal import Unusable
from freezing_here import ENGINES, Frozen, agree, is_served_by_engine, outcome

EARLIER = Path(__file__).parents[2] / "promises/frozen-1"
X, T = numpy.float32([1, 2]), numpy.float32([0, 5])


def exported(function, names="x", shape=(None,), attribute="__call__", **more_signatures):
    """`function` gets a variable, and then the inputs."""
    module = tf.Module()
    module.k = tf.Variable(0.5)
    specs = [tf.TensorSpec(shape, tf.float32, name) for name in names]
    traced = tf.function(lambda *inputs: {"y": function(module.k, *inputs)}, input_signature=specs, autograph=False)
    if attribute:
        setattr(module, attribute, traced)
    more = {name: tf.function(each, input_signature=specs) for name, each in more_signatures.items()}
    tf.saved_model.save(module, "saved", {"serving_default": traced, **more})
    return traced


def test_a_module_with_a_variable_keeps_the_order_of_its_inputs_and_gets_every_engine():
    original = exported(lambda k, x, t: tf.sin(x) * tf.exp(-k * t), "xt", other=lambda x, t: {"y": x})
    frozen = Frozen("saved")
    assert frozen.made["dropped_signatures"] == ["other"]
    for engine in ENGINES:
        loaded = frozen.on(engine)
        assert loaded.inputs == ["x", "t"] and is_served_by_engine(loaded, X, T)
        assert agree(outcome(loaded, X, T), outcome(original, X, T))


def test_inputs_that_have_no_order_must_be_named():
    exported(lambda k, x, t: x - k * t, "xt", attribute="")
    loaded = tensorsmith.load(Frozen("saved").folder)
    assert loaded(x=X, t=T)["y"].tolist() == loaded({"t": T, "x": X})["y"].tolist() == [1, -0.5]
    with pytest.raises(TypeError, match=r"model\(t=..., x=...\)"):
        loaded(X, T)


def test_an_assertion_still_raises_its_error():
    def checked(k, x):
        with tf.control_dependencies([tf.raw_ops.Assert(condition=tf.reduce_all(x >= 0), data=["negative"])]):
            return x * k

    exported(checked)
    frozen = Frozen("saved")
    for engine in ("tf", "litert"):
        loaded = frozen.on(engine)
        assert loaded(X)["y"].tolist() == [0.5, 1]
        with pytest.raises(tf.errors.InvalidArgumentError, match="negative"):
            loaded(-X)


def test_a_sampler_draws_afresh_at_each_call():
    exported(lambda k, x: tf.random.categorical(x * k, 1), shape=(None, 5))
    frozen = Frozen("saved")
    assert frozen.on("openvino") is None and "Multinomial" in frozen.refusals["openvino"]
    loaded = tensorsmith.load(frozen.folder)
    assert len({loaded(numpy.zeros((1, 5)))["y"].item() for _ in range(40)}) > 1


def test_a_keras_layer_that_samples_draws_afresh_too():
    x = keras.Input((1000,))
    keras.Model(x, keras.layers.Dropout(0.25, name="y")(x, training=True)).save("model.keras")
    loaded = tensorsmith.load(Frozen("model.keras").folder)
    first, second = (loaded(numpy.ones((1, 1000)))["y"] == 0 for _ in range(2))
    assert 0.15 < first.mean() < 0.35 and (first != second).any()


@pytest.mark.parametrize(
    ("function", "problem"),
    [
        (lambda k, x: x * k.assign_add(1.0), "keeps state"),
        (lambda k, x: tf.numpy_function(numpy.sin, [x * k], tf.float32), "calls Python"),
        (lambda k, x: tf.gather(x * k, [7]), "does not run on the example"),
    ],
)
def test_what_cannot_be_frozen_is_named_in_one_line(function, problem):
    exported(function)
    with pytest.raises(Unusable, match=problem) as refusal:
        Frozen("saved")
    assert "\n" not in refusal.value.args[0]


def test_a_layer_whose_graph_is_not_what_keras_computes_is_refused(monkeypatch):
    Path("noisy.py").write_text(
        "import keras, numpy\nclass Noisy(keras.layers.Layer):\n    def call(self, x): return x + numpy.random.rand()"
    )
    monkeypatch.syspath_prepend(".")
    keras.Sequential([keras.Input((2,)), __import__("noisy").Noisy()]).save("model.keras")
    with pytest.raises(Unusable, match=r"Could not locate class 'Noisy'.*--import"):
        Frozen("model.keras")
    with pytest.raises(Unusable, match="As a graph, the model differs"):
        Frozen("model.keras", imports=["noisy.py"])


def test_a_file_of_keras_2_is_read_by_keras_2_or_not_at_all(monkeypatch):
    model = tf_keras.Sequential([tf_keras.Input((2,)), tf_keras.layers.Dense(3, "hard_sigmoid")])
    model.save("model.h5")
    x = numpy.float32([[1, 2], [-2, 1]])
    assert not agree(outcome(keras.models.load_model("model.h5"), x), outcome(model, x))
    assert agree(outcome(tensorsmith.load(Frozen("model.h5").folder), x), outcome(model, x))
    monkeypatch.setitem(sys.modules, "tf_keras", None)
    with pytest.raises(Unusable, match=r"Keras 2\.\d+\.\d+ wrote.*pip install"):
        Frozen("model.h5")


def test_serve_is_kept_only_if_it_is_the_signature_that_was_frozen():
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
    for folder, names in (("first", ("serve", "negated")), ("second", ("negated", "serve"))):
        archive = keras.export.ExportArchive()
        archive.track(model)
        for name in names:
            function = (lambda x: model(x)) if name == "serve" else (lambda x: -model(x))
            archive.add_endpoint(name, function, [tf.TensorSpec((None, 2), name="x")])
        archive.write_out(folder, verbose=False)
    first, second = Frozen("first"), Frozen("second")
    assert first.made["dropped_signatures"] == ["negated"] and "serve" in second.made["dropped_signatures"]
    assert agree(outcome(tf.saved_model.load(first.folder).serve, X[None]), outcome(model, X[None]))
    assert not hasattr(tf.saved_model.load(second.folder), "serve")


def test_another_version_of_the_engine_gets_nothing_and_a_replaced_folder_is_noticed():
    exported(lambda k, x: x * k)
    frozen = Frozen("saved")
    opened = frozen.on("litert")
    about = json.loads(json.dumps(opened._about))
    about["guarded"]["version"] = "1.0 on x86_64"
    Path(frozen.folder, "engine.json").write_text(json.dumps(about))
    with pytest.warns(UserWarning, match="proven with 1.0.*freeze the original model again"):
        assert tensorsmith.load(frozen.folder).engine == "tf"
    shutil.rmtree(frozen.folder)
    shutil.move(Frozen("saved").folder, frozen.folder)
    with warnings.catch_warnings(), pytest.raises(RuntimeError, match="has been replaced"):
        opened([numpy.nan])


def test_an_earlier_folder_opens_without_its_unproven_engine_and_says_so_once():
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        loaded = tensorsmith.load(EARLIER / "keras-on-litert")
        results = [loaded(a=[[100, 100]], b=[[1, 1]])["y"].item() for _ in range(2)]
    assert (loaded.engine, results) == ("tf", [196, 196])  # LiteRT gave 88.376
    assert ["freeze the original model again" in str(each.message) for each in said] == [True]


def test_an_earlier_folder_asks_for_names_unless_it_shows_the_order():
    assert tensorsmith.load(EARLIER / "keras-export")([[100, 100]], [[1, 1]])["output_0"].item() == 196
    loaded = tensorsmith.load(EARLIER / "saved-model")
    assert agree([loaded(x=X, t=T)["u"]], [numpy.sin(X) * numpy.exp(-T / 2)])
    with pytest.raises(TypeError, match="by name"):
        loaded(X, T)
