"""Reads the nodes of a GraphDef. Runs under a release's own Python, 3.7 at the oldest."""

from __future__ import annotations

import collections
from collections.abc import Iterable
from typing import Any


def all_nodes(graph: Any) -> list[Any]:
    """With those of the functions that it calls."""
    return [*graph.node, *(node for function in graph.library.function for node in function.node_def)]


def readers_of(graph: Any, outputs: Iterable[str]) -> dict[str, list[Any]]:
    """The nodes that read each node. None stands for the graph's caller."""
    readers: dict[str, list[Any]] = collections.defaultdict(list)
    for node in graph.node:
        for name in node.input:
            readers[node_name(name)].append(node)
    for name in outputs:
        readers[node_name(name)].append(None)
    return readers


def has_control_input(node: Any) -> bool:
    """Such an input ties a node to a loop, a branch or an assertion. What replaces the node would lose that tie."""
    return any(name.startswith("^") for name in node.input)


def node_name(tensor: str) -> str:
    return tensor.lstrip("^").partition(":")[0]


def channels_last(node: Any) -> bool:
    return "data_format" not in node.attr or bool(node.attr["data_format"].s == b"NHWC")
