import json

FIT = """
import numpy, tensorflow as tf
inputs = numpy.random.RandomState(0).rand(256, 4).astype("float32")
model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
model.compile(tf.keras.optimizers.SGD(0.1), "mse")
print(model.fit(inputs, inputs.sum(axis=1), epochs=50, verbose=0).history["loss"][-1])
"""


def test_the_live_release_was_compiled_here_for_this_cpu(lab):
    manifest = json.loads(lab.node("builder").check_output("cat /opt/tensorflow/releases/*/manifest.json"))
    assert (manifest["package"], manifest["origin"]) == ("tensorflow", "source")
    assert "--copt=-m" in manifest["build"]["commands"][0]


def test_it_trains_a_model(lab):
    assert (
        float(lab.node("builder", "scientist").check_output(". /opt/tensorflow/activate && python -c %s", FIT)) < 0.01
    )
