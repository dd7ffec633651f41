"""`tensorsmith freeze`, on each form of model, under TensorFlow 2.22 and 1.15."""

import json

import pytest

MAKE = """
import numpy, tensorflow as tf
v1, layers = tf.compat.v1, tf.keras.layers
model = tf.keras.Sequential([
    tf.keras.Input((12, 12, 3)), layers.Conv2D(8, 3), layers.BatchNormalization(), layers.ReLU(),
    layers.DepthwiseConv2D(3, depth_multiplier=2, use_bias=False), layers.BatchNormalization(),
    layers.Conv2D(6, 3, padding="same", activation="relu"), layers.Conv2D(4, 1), layers.Conv2D(4, 1, strides=2),
    layers.Flatten(), layers.Dropout(0.5), layers.Dense(5), layers.BatchNormalization()])
model.set_weights([numpy.random.uniform(0.2, 1, each.shape) for each in model.get_weights()])
model.save("model.h5")
if hasattr(model, "export"):
    model.save("model.keras"); model.export("mixed")
    model.layers[5].activation = tf.keras.activations.linear
    model.export("saved")
with tf.Graph().as_default(), v1.Session() as session:
    x, y = v1.placeholder("float32", [None, 12, 12, 3], "x"), v1.placeholder("float32", [None, 4], "y")
    w = [v1.Variable(numpy.random.uniform(0.2, 1, shape).astype("float32")) for shape in [(3, 3, 3, 4)] + [4] * 4]
    normal = v1.nn.fused_batch_norm(tf.nn.conv2d(x, w[0], [1] * 4, "SAME"), *w[1:], is_training=False)[0]
    kept = v1.nn.dropout(tf.reduce_mean(normal, [1, 2]), keep_prob=v1.placeholder_with_default(1.0, []))
    scores = tf.identity(kept, "scores")
    v1.train.AdamOptimizer().minimize(tf.reduce_sum(tf.square(scores - y)), var_list=w[:1])
    session.run(v1.global_variables_initializer())
    v1.train.Saver().save(session, "checkpoint/model")
"""
SERVE = """
import sys, tensorflow as tf
tf.compat.v1.enable_v2_behavior()
serve = tf.compat.v2.saved_model.load(sys.argv[1]).signatures["serving_default"]
graph = tf.compat.v1.GraphDef.FromString(open(sys.argv[1] + "/frozen_graph.pb", "rb").read())
print(*serve(tf.ones((2, 12, 12, 3))).popitem()[1].shape[:1], *{node.op for node in graph.node})
"""


def shell(lab, variant):
    def run(command, *words):
        return lab.node("node1", "scientist").run(
            f". /opt/tensorflow/activate {variant} && mkdir -p {variant} && cd {variant} && {command}", *words
        )

    if not run("test -e checkpoint").succeeded:
        done = run("python -c %s", MAKE)
        assert done.succeeded, done.stderr
    return run


@pytest.mark.parametrize(
    ("variant", "model", "folded"),
    [
        ("default", "model.keras", 3),
        ("default", "saved", 3),
        ("default", "checkpoint --outputs scores", 1),
        ("old", "model.h5", 3),
        ("old", "checkpoint/model.meta --outputs scores", 1),
    ],
)
def test_a_model_is_frozen_checked_and_can_be_served(lab, variant, model, folded):
    run = shell(lab, variant)
    done = run(f"rm -rf out && tensorsmith freeze --json {model} out")
    assert done.succeeded, done.stderr
    report = json.loads(done.stdout)
    assert (report["folded"], report["error"] < 1e-5, report["speedup"]["mean"] > 0) == (folded, True, True)
    batch, *operations = run("python -c %s out", SERVE).stdout.split()
    assert batch == "2"
    assert ("Pad" in operations) == model.startswith(("model", "saved"))  # the stride has moved up
    assert not [name for name in operations if any(word in name for word in ("Var", "BatchNorm", "Rsqrt", "Adam"))]


def test_folding_is_left_out_where_it_would_change_the_answer_to_a_nan(lab):
    """In this SavedModel, TensorFlow keeps a NaN at the first ReLU, and may fuse the second, which turns it into 0."""
    run = shell(lab, "default")
    report = json.loads(run("tensorsmith freeze --json mixed unfolded").stdout)
    assert report["error"] < 1e-5
    assert ("folding" in report["left_out"]) == (report["folded"] < 3)


def test_a_model_that_cannot_be_used_leaves_nothing(lab):
    run = shell(lab, "default")
    assert "cannot load" in run("echo text > bad.keras && tensorsmith freeze bad.keras bad").stderr
    assert "Name them with --outputs" in run("tensorsmith freeze checkpoint bad").stderr
    assert run("ls -d bad .frozen-*").stdout == ""
