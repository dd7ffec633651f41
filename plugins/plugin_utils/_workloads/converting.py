"""Writes a graph in an engine's own format. Runs under a release's own Python, 3.7 at the oldest."""

from __future__ import annotations

import importlib
import tempfile
from collections.abc import Sequence
from typing import Any

from ...module_utils._in_release.runners import engine_module
from .._graphs.rebuilding import EngineGraph
from .._graphs.sizes import Unproven
from .models import from_graph

# The counterparts of the operations that have a rule.
_LITERT_KERNELS = """
    ABS ADD ADD_N ARG_MAX ARG_MIN AVERAGE_POOL_2D BATCH_MATMUL BATCH_TO_SPACE_ND BROADCAST_ARGS BROADCAST_TO CAST CEIL
    CONCATENATION CONV_2D CONV_3D COS CUMSUM DEPTHWISE_CONV_2D DEPTH_TO_SPACE DIV ELU EMBEDDING_LOOKUP EQUAL EXP
    EXPAND_DIMS FILL FLOOR FLOOR_DIV FLOOR_MOD FULLY_CONNECTED GATHER GATHER_ND GREATER GREATER_EQUAL LEAKY_RELU LESS
    LESS_EQUAL LOG LOGICAL_AND LOGICAL_NOT LOGICAL_OR LOGISTIC LOG_SOFTMAX MAXIMUM MAX_POOL_2D MEAN MINIMUM MIRROR_PAD
    MUL NEG NOT_EQUAL ONE_HOT PACK PAD PADV2 POW RANGE REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD RELU
    RELU6 RESHAPE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_V2 ROUND RSQRT SELECT SELECT_V2 SHAPE SIGN SIN SLICE
    SOFTMAX SPACE_TO_BATCH_ND SPLIT SPLIT_V SQRT SQUARE SQUARED_DIFFERENCE SQUEEZE STRIDED_SLICE SUB SUM TANH TILE
    TRANSPOSE TRANSPOSE_CONV UNPACK UNSORTED_SEGMENT_PROD ZEROS_LIKE
"""
_TESTED_FUSIONS = "GELU HARD_SWISH PRELU RELU_0_TO_1 RELU_N1_TO_1"


def convert(tf: Any, graph: EngineGraph, engine: str, path: str, calibration: Sequence[list[Any]] = ()) -> None:
    """With `calibration`, which is batches of inputs, LiteRT's model is in int8."""
    if engine == "openvino":
        _save_for_openvino(graph, path)
        return
    content = _for_litert(tf, graph, calibration) if engine == "litert" else graph.definition.SerializeToString()
    with open(path, "wb") as stream:
        stream.write(content)


def _save_for_openvino(graph: EngineGraph, path: str) -> None:
    """The outputs are put in order, as their names do not always survive compiling."""
    openvino = engine_module("openvino")
    with tempfile.NamedTemporaryFile(suffix=".pb") as copy:
        copy.write(graph.definition.SerializeToString())
        copy.flush()
        model = openvino.Core().read_model(copy.name)
    sources = {node.name: node.input[0] for node in graph.definition.node if node.name in graph.outputs}
    outputs = [
        model.input(f"{sources[name]}:0")
        if sources[name] in graph.inputs
        else model.output(f"{name}:0").get_node().input_value(0)
        for name in graph.outputs
    ]
    openvino.save_model(openvino.Model(outputs, model.get_parameters()), path, compress_to_fp16=False)


def _for_litert(tf: Any, graph: EngineGraph, calibration: Sequence[list[Any]]) -> Any:
    inputs = dict(zip(graph.inputs, graph.inputs_as_tensors))
    outputs = dict(zip(graph.outputs, graph.outputs_as_tensors))
    model = from_graph(tf, graph.definition, inputs, outputs)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([model.function], tf.Module())
    if calibration:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: (dict(zip(graph.inputs, batch)) for batch in calibration)
    content = converter.convert()
    if not calibration:
        _require_tested_kernels(content)
    return content


def _require_tested_kernels(content: bytes) -> None:
    """The converter may fuse several operations into one kernel, which the trials of single operations never meet."""
    schema = importlib.import_module("ai_edge_litert.schema_py_generated")
    model = schema.Model.GetRootAs(content)
    codes = {model.OperatorCodes(number).BuiltinCode() for number in range(model.OperatorCodesLength())}
    used = {name for name, code in vars(schema.BuiltinOperator).items() if name.isupper() and code in codes}
    untested = used - {*_LITERT_KERNELS.split(), *_TESTED_FUSIONS.split()}
    if untested:
        raise Unproven(f"It is not proven for its kernel {', '.join(sorted(untested))}.")
