"""Converts a frozen model for another engine, at the shapes that its description gives.

Runs under a release's own Python, 3.7 at the oldest.
"""

from __future__ import annotations

import importlib
import os
import tempfile
from collections.abc import Sequence
from typing import Any

from . import freezing, models


def convert(tf: Any, folder: str, engine: str, precision: str, samples: Sequence[dict[str, Any]]) -> None:
    """The inputs become in0, in1 and so on, and the outputs out0 and so on, as the engines mangle names."""
    engines = importlib.import_module("engines")
    about, path = engines.describe(folder), engines.file_of(folder, engine, precision)
    with open(os.path.join(folder, engines.GRAPH_FILE), "rb") as stream:
        frozen = tf.compat.v1.GraphDef.FromString(stream.read())
    with tf.Graph().as_default() as graph:
        fed = {
            spec["tensor"]: tf.compat.v1.placeholder(spec["dtype"], spec["shape"], f"in{number}")
            for number, spec in enumerate(about["inputs"].values())
        }
        results = tf.import_graph_def(frozen, fed, list(about["outputs"].values()), name="model")
        ends = [tf.identity(result, f"out{number}").op.name for number, result in enumerate(results)]
    starts = [each.op.name for each in fed.values()]
    fixed = freezing.simplify(tf, graph.as_graph_def(), [*starts, *ends])  # what depends on shapes is now constant
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if engine == "openvino":
        openvino = engines.openvino_module()
        with tempfile.NamedTemporaryFile(suffix=".pb") as copy:
            copy.write(fixed.SerializeToString())
            copy.flush()
            openvino.save_model(openvino.Core().read_model(copy.name), path, compress_to_fp16=False)
        return
    model = models.from_graph(tf, fixed, *({name: f"{name}:0" for name in names} for names in (starts, ends)))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([model.function], tf.Module())
    if precision == "int8":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: (
            {start: batch[name] for start, name in zip(starts, about["inputs"])} for batch in samples
        )
    with open(path, "wb") as stream:
        stream.write(converter.convert())
