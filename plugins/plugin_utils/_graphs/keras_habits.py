"""What Keras does around TensorFlow's operations, and a graph alone does not show.

Runs under a release's own Python, 3.7 at the oldest.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy

from .nodes import all_nodes, node_name, readers_of

_NOT_ALWAYS_FINITE = (
    *("Log", "Log1p", "Sqrt", "Rsqrt", "Pow", "Exp", "Expm1", "Div", "RealDiv", "Reciprocal"),
    *("Asin", "Acos", "Acosh", "Atanh", "Sinh", "Cosh", "Lgamma", "Digamma", "Erfinv", "Xlogy", "Cumprod"),
)
_MUST_COMPILE = "_XlaMustCompile"
_FUSED_WITH_A_CONVOLUTION = ("BiasAdd", "Relu", "Relu6", "Elu", "LeakyRelu")


def must_not_be_empty(graph: Any, cropping_layers: Sequence[str]) -> list[str]:
    """Keras raises an error where a convolution or a cropping leaves nothing of its input. Its graph carries on.

    Returns the tensors that show it. Those in a loop or a branch are left out, as they cannot be read from outside.
    """
    readers = readers_of(graph, ())
    enclosed = _enclosed(graph, readers)
    found = []
    for node in graph.node:
        convolves = node.op in ("Conv2D", "Conv3D") and node.attr["padding"].s == b"VALID"
        crops = node.op == "StridedSlice" and any(f"/{name}/" in f"/{node.name}" for name in cropping_layers)
        if node.name not in enclosed and (convolves or crops or node.op == "BatchToSpaceND" or _is_compiled(node)):
            last = node
            while len(readers[last.name]) == 1 and readers[last.name][0].op in _FUSED_WITH_A_CONVOLUTION:
                last = readers[last.name][0]
            found.append(f"{last.name}:0")
    return found


def can_make_nan(graph: Any) -> bool:
    """Whether ordinary inputs may lead to a NaN, which Keras passes on and a fused kernel may not."""
    return any(node.op in _NOT_ALWAYS_FINITE for node in all_nodes(graph))


def _is_compiled(node: Any) -> bool:
    """Keras has XLA compile a convolution in groups, as a function of its own."""
    return _MUST_COMPILE in node.attr and bool(node.attr[_MUST_COMPILE].b and node.attr["Tout"].list.type)


def allow_inlining(graph: Any) -> None:
    """Lets the functions that were marked for XLA become part of the graph. Changes the GraphDef in place."""
    for marked in (*all_nodes(graph), *graph.library.function):
        for name in (_MUST_COMPILE, "_noinline"):
            if name in marked.attr:
                del marked.attr[name]


def _enclosed(graph: Any, readers: dict[str, list[Any]]) -> set[str]:
    found = set()
    waiting = [node for node in graph.node if node.op in ("Enter", "Switch")]
    while waiting:
        node = waiting.pop()
        if node.name not in found and node.op not in ("Exit", "Merge"):
            found.add(node.name)
            waiting += readers[node.name]
    return found


def skip_signs_of_zero(tf: Any, graph: Any) -> None:
    """Keras's argmax first makes -0.0 a little less than 0.0, by its bits, which no engine is proven for.

    That matters only in a tie, and a tie goes to TensorFlow anyway. Changes the GraphDef in place.
    """
    nodes = {node.name: node for node in graph.node}

    def operand(node: Any, number: int) -> Any:
        return nodes[node_name(node.input[number])]

    def is_zero(node: Any) -> bool:
        least = numpy.finfo("float32").tiny
        return node.op == "Const" and bool((numpy.abs(tf.make_ndarray(node.attr["value"].tensor)) <= least).all())

    for node in graph.node:
        if node.op not in ("ArgMax", "ArgMin") or node.attr["T"].type != tf.float32.as_datatype_enum:
            continue
        select = operand(node, 0)
        if select.op != "SelectV2" or operand(select, 0).op != "LogicalAnd" or not is_zero(operand(select, 1)):
            continue
        test = operand(operand(select, 0), 0)
        if test.op == "Equal" and test.input[0] == select.input[2] and is_zero(operand(test, 1)):
            node.input[0] = select.input[2]
