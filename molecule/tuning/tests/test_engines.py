"""`freeze --engine` and `tensorsmith.load`, with the real LiteRT and OpenVINO."""

import json

import pytest

MAKE = """
import keras, numpy
layers = keras.layers
image, words = keras.Input((16, 16, 3), name="image"), keras.Input((5,), dtype="int32", name="a_words")
seen = layers.GlobalAveragePooling2D()(layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(8, 3)(image))))
both = layers.Concatenate()([seen, layers.Flatten()(layers.Embedding(9, 4)(words))])
model = keras.Model([image, words], [layers.Dense(3, name="score")(both), layers.Dense(4, name="box")(both)])
model.save("two.keras"), model.export("two")
samples = {"image": numpy.random.rand(20, 16, 16, 3), "a_words": numpy.random.randint(0, 9, (20, 5))}
numpy.savez("samples.npz", **samples)
numpy.savez("right.npz", **dict(zip(("score", "box"), model.predict(list(samples.values()), verbose=0))))
tokens = keras.Input((None,), dtype="int32", name="tokens")
keras.Model(tokens, layers.Embedding(9, 4)(tokens)).save("open.keras")
"""
USE = """
import sys, numpy, tensorsmith
sys.modules.update(dict.fromkeys(sys.argv[2:]))
model, given, right = tensorsmith.load(sys.argv[1]), numpy.load("samples.npz"), numpy.load("right.npz")
first, second = model(given["image"][:1], given["a_words"][:1]), model(**{name: given[name][1:2] for name in given})
results = [(first, slice(1)), (second, slice(1, 2)), (model(dict(given)), slice(None))]
light = "tensorflow" not in sys.modules
assert all(numpy.allclose(found[name], right[name][rows], atol=1e-4) for found, rows in results for name in right)
print(model.engine, *sorted(first), light)
"""
SERVE = """
import numpy, tensorflow as tf
given, right = numpy.load("samples.npz"), numpy.load("right.npz")
score, box = tf.saved_model.load("served").serve([given["image"].astype("float32"), given["a_words"].astype("int32")])
assert numpy.allclose(score, right["score"], atol=1e-4) and numpy.allclose(box, right["box"], atol=1e-4)
"""


@pytest.fixture(scope="module")
def run(lab):
    def run(command, *words, succeeds=True):
        start = ". /opt/tensorflow/activate && mkdir -p engines && cd engines"
        done = lab.node("node1", "scientist").run(f"{start} && {command}", *words)
        assert done.succeeded == succeeds, done.stderr
        return done.stdout.strip() if succeeds else done.stderr

    run("python -c %s", MAKE)
    return run


def test_auto_races_every_engine_and_the_result_opens_without_its_winner_too(run):
    report = json.loads(run("tensorsmith freeze --json --engine auto two.keras auto"))
    assert [(each["engine"], each["dropped"]) for each in report["engines"]] == [
        (name, "") for name in ("tf", "xla", "litert", "openvino")
    ]
    assert run("python -c %s auto", USE).startswith(f"{report['engine']} box score")
    assert run("python -c %s auto ai_edge_litert openvino", USE).split()[0] in ("tf", "xla")


def test_a_forced_engine_needs_no_tensorflow_at_any_batch_size_and_sends_no_telemetry(run):
    run("tensorsmith freeze --engine openvino two.keras forced")
    assert run("python -c %s forced", USE) == "openvino box score True"
    assert run("python -c 'import openvino' && find ~ -path '*intel*' -o -name '*telemetry*'") == ""


def test_int8_takes_samples_and_reports_its_error(run):
    command = "tensorsmith freeze --json --engine litert --precision int8 two.keras small"
    assert "--samples" in run(command, succeeds=False)
    assert 1e-3 < json.loads(run(f"{command} --samples samples.npz --tolerance 0.2"))["error"] < 0.2


def test_an_exported_model_keeps_serve_and_an_open_shape_gets_its_own_hint(run):
    assert "1 batch normalisations folded" in run("tensorsmith freeze two served")
    run("python -c %s", SERVE)
    assert "--shape tokens=1,128." in run("tensorsmith freeze open.keras never", succeeds=False)


def test_bench_shows_each_engine(run):
    rows = json.loads(run("tensorsmith bench --json --force --variant default --rounds 2 --model two.keras"))["rows"]
    assert [row["settings"] for row in rows if row["gain"]][3:] == ["xla", "litert", "openvino"]
