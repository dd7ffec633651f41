"""Opens a model that `tensorsmith freeze` has written, on the engine that was fastest for it.

    model = tensorsmith.load("frozen/")
    scores = model(images)["scores"]

In a release, this file is the module `tensorsmith`. Only `load` and the model that it returns are public. It runs on
Python 3.7 too, and imports TensorFlow only if that is to compute.
"""

from __future__ import annotations

import json
import os
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Any

__all__ = ["load"]

DESCRIPTION, FORMAT = "engine.json", 1
GRAPH_FILE = "frozen_graph.pb"
PACKAGES = {"tf": "", "xla": "", "litert": "ai-edge-litert", "openvino": "openvino"}
PRECISIONS = {"full": tuple(PACKAGES), "bfloat16": ("tf", "openvino"), "int8": ("litert",)}
CONVERTED = ("litert", "openvino")  # these have files of their own, which serve only the shapes that were timed


class Model:
    """`engine` is the one in use. `inputs` and `outputs` are names."""

    def __init__(self, folder: str, about: dict[str, Any], engine: str, precision: str) -> None:
        self.engine, self.inputs, self.outputs = engine, list(about["inputs"]), list(about["outputs"])
        self._folder, self._about, self._lock = folder, about, threading.Lock()
        self._run = _OPENERS[engine](folder, about, precision)
        self._any_shape = None if engine in CONVERTED else self._run

    def __call__(self, *values: Any, **named: Any) -> dict[str, Any]:
        """A dict of NumPy arrays, which are the caller's to keep."""
        import numpy

        parts = [each if isinstance(each, dict) else {name: each} for name, each in zip(self.inputs, values)]
        given = {name: value for part in (*parts, named) for name, value in part.items()}
        if set(given) != set(self.inputs) or len(values) + len(named) > len(given):
            raise TypeError(f"This model takes the inputs {', '.join(self.inputs)}, each once.")
        specs = self._about["inputs"].values()
        arrays = [numpy.asarray(given[name], spec["dtype"], "C") for name, spec in zip(self.inputs, specs)]
        if self._any_shape is self._run:
            return dict(zip(self.outputs, self._run(arrays)))
        with self._lock:  # such an engine holds its inputs and outputs between calls
            if all(list(array.shape) == spec["shape"] for array, spec in zip(arrays, specs)):
                return dict(zip(self.outputs, self._run(arrays)))
            if self._any_shape is None:
                shapes = ", ".join(str(tuple(spec["shape"])) for spec in specs)
                message = f"{self.engine} serves {self._folder} at the shape {shapes}. TensorFlow computes the others."
                warnings.warn(message, stacklevel=2)
                self._any_shape = _tf(self._folder, self._about, "full")
        return dict(zip(self.outputs, self._any_shape(arrays)))


def load(folder: str | os.PathLike[str]) -> Model:
    """Where the model's engine is missing or fails to open it, TensorFlow takes its place, with a warning."""
    path = os.path.abspath(folder)
    about = describe(path)
    try:
        return Model(path, about, about["engine"], about["precision"])
    except Exception as error:
        if about["engine"] == "tf":
            raise
        warnings.warn(f"TensorFlow computes {path}, as {about['engine']} cannot: {error}", stacklevel=2)
        return Model(path, about, "tf", "full")


def describe(folder: str) -> dict[str, Any]:
    if not os.path.exists(os.path.join(folder, DESCRIPTION)):
        raise FileNotFoundError(f"{folder} has no {DESCRIPTION}. Make it with: tensorsmith freeze MODEL FOLDER")
    with open(os.path.join(folder, DESCRIPTION), encoding="utf-8") as stream:
        about: dict[str, Any] = json.load(stream)
    if about["format"] > FORMAT:
        raise ValueError(f"A newer Tensorsmith wrote {folder}. Load a newer module, or freeze the model again.")
    return about


def file_of(folder: str, engine: str, precision: str) -> str:
    """Each converted form has a folder, so that a loser is easily removed."""
    return os.path.join(folder, f"{engine}-{precision}", "model.tflite" if engine == "litert" else "model.xml")


def openvino_module() -> Any:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # so that it cannot be imported
    os.environ.setdefault("TBB_ENABLE_SANITIZERS", "1")  # see adaptations.py
    import openvino

    return openvino


def _threads() -> int:
    """The release's start-up hook has set it from the job's CPUs, unless the user has."""
    asked = os.environ.get("TF_NUM_INTRAOP_THREADS", "")
    return (int(asked) if asked.isdigit() else 0) or len(os.sched_getaffinity(0))


def _graph(tf: Any, folder: str) -> Any:
    with open(os.path.join(folder, GRAPH_FILE), "rb") as stream:
        return tf.compat.v1.GraphDef.FromString(stream.read())


def _tf(folder: str, about: dict[str, Any], precision: str) -> Callable[[list[Any]], Any]:
    """A session has settings of its own, so bfloat16 reaches none of the caller's other graphs."""
    import tensorflow as tf

    config = tf.compat.v1.ConfigProto()
    if precision == "bfloat16" or os.environ.get("TENSORSMITH_BFLOAT16") == "1":  # as a tuned profile may ask
        config.graph_options.rewrite_options.auto_mixed_precision_onednn_bfloat16 = 1
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(_graph(tf, folder), name="")
        session = tf.compat.v1.Session(graph=graph, config=config)
    fed, wanted = [spec["tensor"] for spec in about["inputs"].values()], list(about["outputs"].values())
    return lambda arrays: session.run(wanted, dict(zip(fed, arrays)))


def _xla(folder: str, about: dict[str, Any], _precision: str) -> Callable[[list[Any]], Any]:
    import tensorflow as tf

    graph = _graph(tf, folder)
    fed, wanted = [spec["tensor"] for spec in about["inputs"].values()], list(about["outputs"].values())
    whole = tf.function(
        lambda *arrays: tf.import_graph_def(graph, dict(zip(fed, arrays)), wanted), autograph=False, jit_compile=True
    )
    return lambda arrays: [each.numpy() for each in whole(*arrays)]


def _litert(folder: str, about: dict[str, Any], precision: str) -> Callable[[list[Any]], Any]:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_path=file_of(folder, "litert", precision), num_threads=_threads())
    interpreter.allocate_tensors()
    runner = interpreter.get_signature_runner()
    fed = [runner.get_input_details()[f"in{number}"]["index"] for number in range(len(about["inputs"]))]
    wanted = [runner.get_output_details()[f"out{number}"]["index"] for number in range(len(about["outputs"]))]
    del runner  # while it lives, the interpreter refuses to be called directly

    def run(arrays: list[Any]) -> Any:
        for index, array in zip(fed, arrays):
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in wanted]

    return run


def _openvino(folder: str, about: dict[str, Any], precision: str) -> Callable[[list[Any]], Any]:
    """Left alone, it takes bfloat16 wherever the CPU has it, and pins every job on a node to the same cores."""
    options = {
        "INFERENCE_PRECISION_HINT": "bf16" if precision == "bfloat16" else "f32",
        "INFERENCE_NUM_THREADS": _threads(),
        "NUM_STREAMS": "1",
        "ENABLE_CPU_PINNING": False,
    }
    compiled = openvino_module().Core().compile_model(file_of(folder, "openvino", precision), "CPU", options)
    request = compiled.create_infer_request()
    fed = [compiled.input(f"in{number}:0") for number in range(len(about["inputs"]))]
    wanted = [compiled.output(f"out{number}:0") for number in range(len(about["outputs"]))]

    def run(arrays: list[Any]) -> Any:
        results = request.infer(dict(zip(fed, arrays)), share_inputs=True)
        return [results[port] for port in wanted]

    return run


_OPENERS = {"tf": _tf, "xla": _xla, "litert": _litert, "openvino": _openvino}
