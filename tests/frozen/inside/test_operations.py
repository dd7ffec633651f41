"""Every operation that has a rule: the rule against TensorFlow, and the trial on each engine."""

import itertools

import numpy
import pytest
import tensorflow as tf
from ansible_collections.tensorsmith.hpc.plugins.module_utils._in_release.guards import Guard
from ansible_collections.tensorsmith.hpc.plugins.module_utils._in_release.sessions import open_session
from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._graphs import elementwise, moving, safe_forms, summing
from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._graphs.analysis import analyse
from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._graphs.rebuilding import rebuild
from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._graphs.rows import rows_are_independent
from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._graphs.sizes import Unproven
from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._workloads import operation_trials
from freezing_here import ENGINES, agree, litert_fails_sigmoid

raw = tf.raw_ops
TIMED = [(2, 6, 6, 4), (2, 6, 6, 4)]
UNARY = (
    "Abs Neg Square Exp Expm1 Log Log1p Sqrt Rsqrt Tanh Atan Erf Erfc Sigmoid Sin Cos Reciprocal Floor Ceil Round Sign"
)
BINARY = (
    "Add AddV2 Sub Mul Maximum Minimum RealDiv SquaredDifference Equal NotEqual Less LessEqual Greater GreaterEqual"
)
ACTIVATIONS = "Relu Relu6 Softplus Softsign Elu Selu LeakyRelu"


def weights(*shape):
    return numpy.random.RandomState(0).uniform(-1, 1, shape).astype("float32")


def whole(x):
    return tf.cast(x, tf.int32)


def normalised(operation, x):
    statistics = {"scale": weights(4), "offset": weights(4), "mean": weights(4), "variance": weights(4) + 1}
    return operation(x=x, **statistics, is_training=False)[0]


# Each takes two images whose batch, height and width are open.
EXAMPLES = {
    **{name: lambda x, y, name=name: getattr(raw, name)(x=x) for name in UNARY.split()},
    **{name: lambda x, y, name=name: getattr(raw, name)(x=x, y=y) for name in BINARY.split()},
    **{name: lambda x, y, name=name: getattr(raw, name)(features=x) for name in ACTIVATIONS.split()},
    **{
        name: lambda x, y, name=name: getattr(raw, name)(input=x, axis=[1, 2]) for name in ("Sum", "Mean", "Max", "Min")
    },
    "AddN": lambda x, y: tf.add_n([x, y]),
    "All and Any": lambda x, y: tf.reduce_all(tf.reduce_any(x > y, 1), -1, keepdims=True),
    "ArgMax": lambda x, y: tf.argmax(x, -1),
    "ArgMin": lambda x, y: tf.argmin(x, 1),
    "AvgPool": lambda x, y: tf.nn.avg_pool2d(x, 3, 2, "SAME"),
    "BatchMatMulV2": lambda x, y: tf.matmul(x, y, adjoint_b=True),
    "BiasAdd": lambda x, y: tf.nn.bias_add(x, weights(4)),
    "BroadcastTo": lambda x, y: tf.broadcast_to(x[:, :1], tf.shape(y)),
    "ConcatV2": lambda x, y: tf.concat([x, y], 1),
    "Conv2D": lambda x, y: tf.nn.conv2d(x, weights(3, 2, 4, 5), 2, "VALID"),
    "Conv2DBackpropInput": lambda x, y: tf.nn.conv2d_transpose(x, weights(3, 3, 4, 4), tf.shape(y), 1, "SAME"),
    "Conv3D": lambda x, y: tf.nn.conv3d(x[..., None], weights(2, 2, 2, 1, 3), [1] * 5, "VALID"),
    "Cumsum": lambda x, y: tf.cumsum(x, 1, reverse=True),
    "DepthToSpace": lambda x, y: tf.nn.depth_to_space(x, 2),
    "DepthwiseConv2dNative": lambda x, y: tf.nn.depthwise_conv2d(x, weights(3, 3, 4, 2), [1] * 4, "SAME"),
    "dilation": lambda x, y: tf.nn.convolution(x, weights(2, 2, 4, 3), padding="SAME", dilations=2),
    "Einsum": lambda x, y: tf.einsum("...td,...sd->...ts", x, y),
    "Fill": lambda x, y: tf.fill(tf.shape_n([x, y])[1], 2.0) + tf.cast(tf.size(x), tf.float32) * x,
    "FloorDiv": lambda x, y: tf.cast(x, tf.int64) // 7,
    "FloorMod": lambda x, y: tf.cast(x, tf.int64) % 1000,
    "FusedBatchNorm": lambda x, y: normalised(raw.FusedBatchNorm, x),
    "FusedBatchNormV3": lambda x, y: normalised(raw.FusedBatchNormV3, x),
    "GatherV2": lambda x, y: tf.gather(weights(9, 2), whole(x)),
    "GELU": lambda x, y: tf.tensordot(tf.nn.gelu(x), weights(4, 2), 1),
    "identities": lambda x, y: raw.PreventGradient(input=raw.Snapshot(input=tf.stop_gradient(tf.identity(x)))),
    "checks": lambda x, y: tf.debugging.check_numerics(tf.ensure_shape(x, [None, 6, None, 4]), ""),
    "like": lambda x, y: raw.ZerosLike(x=x) + raw.OnesLike(x=y),
    "logic": lambda x, y: ((x > 0) & (y > 0)) | ~(x > y),
    "LogSoftmax": lambda x, y: tf.nn.log_softmax(x),
    "MaxPool": lambda x, y: tf.nn.max_pool2d(x, 2, 2, "VALID"),
    "MirrorPad": lambda x, y: tf.pad(x, [[0, 0], [2, 1], [0, 0], [0, 0]], "REFLECT"),
    "OneHot": lambda x, y: tf.one_hot(whole(x), 5),
    "Pack and Unpack": lambda x, y: tf.stack(tf.unstack(x, axis=-1)[1:], 1),
    "Pad": lambda x, y: tf.pad(tf.pad(x, [[0, 0], [1, 2], [0, 0], [0, 0]]), [[1, 0]] * 4, constant_values=3),
    "pools in 3D": lambda x, y: tf.nn.max_pool3d(tf.nn.avg_pool3d(x[..., None], 2, 1, "VALID"), 2, 2, "SAME"),
    "Pow": lambda x, y: tf.pow(x, 3.0) + tf.pow(y, 0.7),
    "Range": lambda x, y: tf.gather(weights(7, 4), tf.range(tf.shape(x)[2])) + x,
    "Reshape": lambda x, y: tf.reshape(x, [-1, 8]),
    "ResizeBilinear": lambda x, y: tf.image.resize(x, tf.shape(x)[1:3] * 2),
    "ResizeNearestNeighbor": lambda x, y: tf.image.resize(x, tf.shape(x)[1:3] * 2, "nearest"),
    "ReverseV2": lambda x, y: tf.reverse(x, [1]),
    "Select": lambda x, y: raw.Select(condition=x > 0, x=x, y=y),
    "SelectV2": lambda x, y: tf.where(x > 0, y, -1e9),
    "Slice": lambda x, y: tf.slice(x, [0, 1, 2, 0], [-1, 2, -1, 3]),
    "Softmax": lambda x, y: tf.nn.softmax(x),
    "Split": lambda x, y: tf.split(x, 2, 1)[1],
    "SplitV": lambda x, y: tf.split(x, [2, -1], 2)[1],
    "Squeeze": lambda x, y: tf.squeeze(tf.expand_dims(x, 2), 2),
    "StridedSlice": lambda x, y: x[:, 1:-1:2, None, ..., ::-1][..., : tf.shape(y)[2], -2],
    "Tile": lambda x, y: tf.tile(x, [1, 2, 1, 3]),
    "Transpose": lambda x, y: tf.transpose(x, [0, 3, 1, 2]),
    "whole numbers": lambda x, y: tf.maximum(whole(x) * whole(y) + 1, whole(x) - whole(y)),
}
# What the pinned engines fail or lack. A model with one of these is computed by another engine.
REFUSED = {"xla": set(), "litert": {"Atan", "FloorDiv", "pools in 3D"}, "openvino": set()}


def proof_of(name, examples=EXAMPLES):
    with tf.Graph().as_default():
        inputs = [tf.compat.v1.placeholder("float32", [None, None, None, 4]) for _ in range(2)]
        return analyse(tf, inputs, [examples[name](*inputs)])


def test_every_rule_has_an_example():
    covered = {step.operation.type for name in EXAMPLES for step, _results in proof_of(name).steps}
    assert {*elementwise.RULES, *moving.RULES, *summing.RULES} - covered == set()


@pytest.mark.parametrize("name", EXAMPLES)
def test_whatever_a_proof_covers_tensorflow_computes_with_the_shapes_and_ranges_that_it_says(name):
    proof = proof_of(name)
    graph, ceilings = rebuild(tf, proof, full_precision=True)
    guard = Guard(proof.conditions(ceilings))
    rebuilt = open_session(graph.definition, graph.inputs_as_tensors, graph.outputs_as_tensors)
    (output,) = proof.outputs
    fed = [each.tensor.name for each in proof.inputs]
    original = open_session(output.tensor.graph.as_graph_def(), fed, [output.tensor.name])
    source = numpy.random.RandomState(0)
    sizes = [(rows, height, width, 4) for rows, height, width in itertools.product((0, 1, 2), (1, 2, 3, 6), (1, 6, 9))]
    covered = 0
    for one, scale, is_positive, is_alike in itertools.product(sizes, (4, 100, 1e7), (True, False), (True, False)):
        shapes = [one, one if is_alike else TIMED[0]]
        arrays = [source.uniform(0 if is_positive else -scale, scale, shape).astype("float32") for shape in shapes]
        if guard.output_shapes(shapes) is None or not guard.admits(arrays):
            continue
        got, *readings = rebuilt(arrays)
        if guard.accepts(readings):
            (right,) = original(arrays)
            assert [right.shape] == guard.output_shapes(shapes) and agree([got], [right], 1e-5)
            assert output.low <= right.min().item() and right.max().item() <= output.high
            covered += 1
    assert covered


MIXING_ROWS = {
    "mean": lambda x, y: x - tf.reduce_mean(x, 0),
    "reversed": lambda x, y: tf.reverse(x, [0]) + y,
    "backwards": lambda x, y: x[::-1],
    "running total": lambda x, y: tf.cumsum(x),
    "batch size": lambda x, y: x / tf.cast(tf.shape(x)[0], tf.float32),
    "index": lambda x, y: x[:, tf.shape(x)[0]],
    "numbered": lambda x, y: tf.cast(tf.range(tf.shape(x)[0]), tf.float32),
    "softmax": lambda x, y: tf.nn.softmax(x[:, 0, 0, 0]),
    "joined": lambda x, y: tf.reshape(tf.concat([x, x], 0), [tf.shape(x)[0], -1]),
    "tiled": lambda x, y: tf.reshape(tf.tile(x, [2, 1, 1, 1]), [tf.shape(x)[0], -1]),
    "across": lambda x, y: x[:, 0, 0, 0] + x[:, :, 0, 0],
    "transposed": lambda x, y: tf.reshape(tf.transpose(x, [1, 0, 2, 3]), tf.shape(x)),
}


def test_a_batch_is_split_only_where_no_row_can_affect_another():
    assert [name for name in MIXING_ROWS if rows_are_independent(proof_of(name, MIXING_ROWS))] == []
    assert all(rows_are_independent(proof_of(name)) for name in ("Conv2D", "Einsum", "Softmax", "ConcatV2", "Add"))


@pytest.mark.parametrize("engine", ENGINES)
def test_each_engine_passes_the_trials_of_exactly_these_operations(engine):
    refusals = {}
    for name in EXAMPLES:
        try:
            operation_trials.try_operations(tf, proof_of(name), engine, TIMED)
        except Unproven as refusal:
            refusals[name] = str(refusal)
    on_this_cpu = {"Sigmoid"} if engine == "litert" and litert_fails_sigmoid() else set()
    assert set(refusals) == REFUSED[engine] | on_this_cpu, "\n".join(refusals.values())


@pytest.mark.parametrize(("engine", "name"), [("litert", "Softplus"), ("openvino", "Log1p"), ("openvino", "Erfc")])
def test_without_its_safe_form_an_operation_fails_its_trial(engine, name, monkeypatch):
    monkeypatch.delitem(safe_forms._FORMS, name)
    with pytest.raises(Unproven, match=f"fails the test of {name}: it gives"):
        operation_trials.try_operations(tf, proof_of(name), engine, TIMED)
