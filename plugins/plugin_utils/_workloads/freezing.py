"""Turns a model into a graph of constants that is optimised for inference, and saves it.

Runs under a release's own Python, 3.7 at the oldest, with TensorFlow 1.15 at the oldest. It uses parts of TensorFlow
that have no public name, and that have been the same from 1.15 to 2.22.
"""

from __future__ import annotations

import importlib
import json
import os
from typing import Any, NamedTuple

from .folding import fold_scaling, node_name, normalisations
from .models import Model, Unusable, from_graph
from .strides import hoist_strides

_PASSES = ("function", "debug_stripper", "constfold", "loop", "dependency", "constfold", "dependency")
_STATE = ("VarHandleOp", "VariableV2", "HashTableV2", "MutableHashTableV2")


class Frozen(NamedTuple):
    graph: Any
    inputs: dict[str, str]  # name -> tensor
    outputs: dict[str, str]
    nodes_before: int
    folded: int


def freeze(tf: Any, model: Model, optimised: bool = True) -> Frozen:
    convert = importlib.import_module("tensorflow.python.framework.convert_to_constants")
    names = sorted(model.inputs)
    plain = tf.function(lambda *values: model.function(**dict(zip(names, values))))
    original = plain.get_concrete_function(*(model.inputs[name] for name in names))
    function = convert.convert_variables_to_constants_v2(original)
    graph = function.graph.as_graph_def()
    inputs = {name: tensor.name for name, tensor in zip(names, function.inputs)}
    outputs = {name: tensor.name for name, tensor in zip(sorted(original.structured_outputs), function.outputs)}
    kept, before = [node_name(name) for name in (*inputs.values(), *outputs.values())], len(graph.node)
    if len(function.inputs) > len(names) or any(node.op in _STATE for node in graph.node):
        raise Unusable(
            "The model keeps state, such as a lookup table, that cannot become a constant.",
            "Serve the model without freezing it.",
        )
    if not optimised:
        return Frozen(graph, inputs, outputs, before, 0)
    for node in graph.node:
        # A training switch, such as keep_prob, takes its default from now on.
        if node.op == "PlaceholderWithDefault" and node.name not in kept:
            kind = node.attr["dtype"].type
            node.ClearField("attr")
            node.op, node.attr["T"].type = "Identity", kind
    present = normalisations(graph)
    graph = simplify(tf, graph, kept)
    fold_scaling(tf, graph, outputs.values())
    graph = simplify(tf, graph, kept)
    left = sum(present.get(node.name) == node.op for node in graph.node)  # TensorFlow's own passes fold some too
    hoist_strides(tf, graph, outputs.values())
    return Frozen(simplify(tf, graph, kept), inputs, outputs, before, len(present) - left)


def save(tf: Any, frozen: Frozen, model: Model, example: dict[str, Any], folder: str) -> None:
    """As a SavedModel with no variables, for TensorFlow and TensorFlow Serving, and as a bare GraphDef."""
    engines = importlib.import_module("engines")
    if model.serve is None:
        _save_graph(tf, frozen, folder)
    else:
        _save_with_serve(tf, frozen, model, folder)
    with open(os.path.join(folder, engines.GRAPH_FILE), "wb") as stream:
        stream.write(frozen.graph.SerializeToString())
    inputs = {
        name: {"tensor": frozen.inputs[name], "shape": list(example[name].shape), "dtype": example[name].dtype.name}
        for name in model.order or frozen.inputs
    }
    about = {"format": engines.FORMAT, "engine": "tf", "precision": "full", "inputs": inputs, "outputs": frozen.outputs}
    with open(os.path.join(folder, engines.DESCRIPTION), "w") as description:
        json.dump(about, description, indent=2)


def _save_graph(tf: Any, frozen: Frozen, folder: str) -> None:
    v1 = tf.compat.v1
    with tf.Graph().as_default() as graph, v1.Session() as session:
        tf.import_graph_def(frozen.graph, name="")
        ends = [
            {key: graph.get_tensor_by_name(name) for key, name in each.items()}
            for each in (frozen.inputs, frozen.outputs)
        ]
        v1.saved_model.simple_save(session, folder, *ends)


def _save_with_serve(tf: Any, frozen: Frozen, model: Model, folder: str) -> None:
    """`serve` takes and gives the same lists or dicts as the original's."""
    function, shape = (
        from_graph(tf, frozen.graph, frozen.inputs, frozen.outputs).function,
        model.serve.structured_outputs,
    )

    def serve(*arguments: Any) -> Any:
        results = function(**dict(zip(model.order, tf.nest.flatten(arguments))))
        if isinstance(shape, dict):
            return results
        return tf.nest.pack_sequence_as(shape, [results[f"output_{number}"] for number in range(len(results))])

    module = tf.Module()
    module.serve = tf.function(serve, input_signature=model.serve.structured_input_signature[0])
    tf.saved_model.save(module, folder, dict.fromkeys(("serve", "serving_default"), function))


def simplify(tf: Any, definition: Any, kept: list[str]) -> Any:
    """By Grappler's passes that suit every device. Fusing is left to the TensorFlow that loads the graph."""
    optimizer = importlib.import_module("tensorflow.python.grappler.tf_optimizer")
    v1 = tf.compat.v1
    meta = v1.MetaGraphDef(graph_def=definition)
    meta.collection_def["train_op"].node_list.value.extend(kept)  # Grappler's name for what must stay
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.optimizers.extend(_PASSES)
    config.graph_options.rewrite_options.min_graph_nodes = -1
    graph = v1.graph_util.extract_sub_graph(optimizer.OptimizeGraph(config, meta), kept)
    for node in graph.node:
        node.device = ""
    return graph
