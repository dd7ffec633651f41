"""Turns a model into a graph of constants, and optimises that for inference.

Runs under a release's own Python, 3.7 at the oldest, with TensorFlow 1.15 at the oldest. It uses a part of TensorFlow
that has no public name, and that has been the same from 1.15 to 2.22.
"""

from __future__ import annotations

import importlib
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from ...module_utils._in_release.sessions import ALWAYS, NEVER, ON_ORDINARY_INPUTS
from .._graphs.folding import fold_scaling, normalisations
from .._graphs.keras_habits import can_make_nan, must_not_be_empty
from .._graphs.nodes import all_nodes, node_name
from .._graphs.simplifying import simplify
from .._graphs.strides import hoist_strides
from .models import Model
from .refusal import Unusable

SIMPLIFYING = "simplifying"
FOLDING = "folding"
STRIDES = "moving strides"
REWRITES = (SIMPLIFYING, FOLDING, STRIDES)
_KEEPS_STATE = ("VarHandleOp", "VariableV2", "HashTableV2", "MutableHashTableV2")
_CHANGES_STATE = ("Assign", "ResourceScatter", "ResourceApply", "ResourceStridedSliceAssign", "Rng", "StatefulUniform")
_CALLS_PYTHON = ("PyFunc", "PyFuncStateless", "EagerPyFunc")


class Frozen(NamedTuple):
    graph: Any
    inputs: dict[str, str]  # Each name has its tensor, in the model's own order.
    outputs: dict[str, str]
    folded: int = 0
    not_empty: Sequence[str] = ()  # The original takes it for an error if one of these tensors is empty.
    fusing: str = ALWAYS


def freeze(tf: Any, model: Model) -> Frozen:
    """By TensorFlow alone."""
    convert = importlib.import_module("tensorflow.python.framework.convert_to_constants")
    names = list(model.order or sorted(model.inputs))
    plain = tf.function(lambda *values: model.function(**dict(zip(names, values))), autograph=False)
    original = plain.get_concrete_function(*(model.inputs[name] for name in names))
    _require_freezable(tf, original)
    function = convert.convert_variables_to_constants_v2(original)
    graph = function.graph.as_graph_def()
    if len(function.inputs) > len(names) or any(node.op in _KEEPS_STATE for node in graph.node):
        raise _keeps_state()
    inputs = {name: tensor.name for name, tensor in zip(names, function.inputs)}
    outputs = {name: tensor.name for name, tensor in zip(sorted(original.structured_outputs), function.outputs)}
    return Frozen(graph, inputs, outputs)


def rewritten(tf: Any, model: Model, plain: Frozen, rewrites: Collection[str]) -> Frozen:
    """With those of `REWRITES`. The others need the first."""
    frozen = _optimised(tf, plain, rewrites) if SIMPLIFYING in rewrites else plain
    if model.eager and any(None in spec.shape.as_list()[1:] for spec in model.inputs.values()):
        frozen = frozen._replace(not_empty=must_not_be_empty(frozen.graph, model.cropping_layers))
    return frozen


def ways_of_fusing(model: Model, frozen: Frozen) -> list[Frozen]:
    """The graph with each setting of `fusing` that may answer a NaN as the original does.

    Keras's own call fuses nothing. A saved graph is fused where it can be, and folding makes more such places.
    """
    keeping_nan = frozen._replace(fusing=NEVER if can_make_nan(frozen.graph) else ON_ORDINARY_INPUTS)
    return [keeping_nan] if model.eager else [frozen, keeping_nan]


def _optimised(tf: Any, plain: Frozen, rewrites: Collection[str]) -> Frozen:
    graph = tf.compat.v1.GraphDef()
    graph.CopyFrom(plain.graph)
    kept = [node_name(name) for name in (*plain.inputs.values(), *plain.outputs.values())]
    for node in graph.node:
        # A training switch, such as keep_prob, takes its default from now on.
        if node.op == "PlaceholderWithDefault" and node.name not in kept:
            kind = node.attr["dtype"].type
            node.ClearField("attr")
            node.op = "Identity"
            node.attr["T"].type = kind
    present = normalisations(graph)
    graph = simplify(tf, graph, kept)
    if FOLDING in rewrites:
        fold_scaling(tf, graph, plain.outputs.values())
        graph = simplify(tf, graph, kept)
    left = sum(present.get(node.name) == node.op for node in graph.node)  # TensorFlow's own passes fold some too
    if STRIDES in rewrites and hoist_strides(tf, graph, plain.outputs.values()):
        graph = simplify(tf, graph, kept)
    return plain._replace(graph=graph, folded=len(present) - left)


def _require_freezable(tf: Any, function: Any) -> None:
    operations = {node.op for node in all_nodes(function.graph.as_graph_def())}
    if any(name.startswith(_CHANGES_STATE) or "Table" in name for name in operations):
        raise _keeps_state()
    if operations.intersection(_CALLS_PYTHON):
        raise Unusable(
            "The model calls Python, through py_function or numpy_function, which a graph cannot hold.",
            "Write that step with TensorFlow's operations, or serve the model without freezing it.",
        )
    for name, output in function.structured_outputs.items():
        if not isinstance(output, tf.Tensor):
            raise Unusable(f"The output {name} is not a dense tensor.", "Export the model with dense outputs.")


def _keeps_state() -> Unusable:
    return Unusable(
        "The model keeps state, such as a stateful layer, a seed or a lookup table, that cannot become a constant.",
        "Serve the model without freezing it. If it only draws random numbers, freeze its .keras file.",
    )
