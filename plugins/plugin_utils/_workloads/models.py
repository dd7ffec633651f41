"""A user's model, whatever form it was saved in, as a function from named inputs to named outputs.

Runs under a release's own Python, 3.7 at the oldest, with TensorFlow 1.15 at the oldest.
"""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from typing import Any, NamedTuple


class Unusable(Exception):
    """Its two arguments are the problem and the remedy."""


class Model(NamedTuple):
    function: Any  # a concrete function, called with a tensor for each of `inputs`
    inputs: dict[str, Any]  # name -> TensorSpec
    owner: Any = None  # whatever keeps its variables alive


def tensorflow() -> Any:
    import tensorflow as tf

    if tf.__version__.startswith("1"):
        tf.compat.v1.enable_v2_behavior()
    return tf


def load(tf: Any, path: str, inputs: Sequence[str] = (), outputs: Sequence[str] = (), signature: str = "") -> Model:
    try:
        if os.path.exists(os.path.join(path, "saved_model.pb")):
            return _saved_model(tf, path, signature or "serving_default")
        if path.endswith((".keras", ".h5", ".hdf5")):
            return from_keras(tf, tf.keras.models.load_model(path, compile=False))
        prefix = _checkpoint_prefix(tf, path)
        if prefix:
            return _checkpoint(tf, prefix, inputs, outputs)
    except Unusable:
        raise
    except Exception as error:
        output = (str(error).strip() or type(error).__name__).splitlines()[0][:400]
        raise Unusable(
            f"TensorFlow {tf.__version__} cannot load {path}: {output}",
            "Check the file. If it has layers of its own, or a newer Keras wrote it, export it as a SavedModel.",
        ) from None
    raise Unusable(
        f"{path} is no SavedModel, Keras file or checkpoint with a graph.",
        "Name a folder with saved_model.pb, a .keras or .h5 file, or a TF 1 checkpoint's .meta file.",
    )


def from_keras(tf: Any, model: Any) -> Model:
    names = [each.name.partition(":")[0] for each in model.inputs]
    specs = {name: tf.TensorSpec(each.shape, each.dtype, name) for name, each in zip(names, model.inputs)}

    def call(**given: Any) -> Any:
        values = [given[name] for name in names]
        results = tf.nest.flatten(model(values if len(values) > 1 else values[0], training=False))
        return {f"output_{number}": result for number, result in enumerate(results)}

    return Model(tf.function(call).get_concrete_function(**specs), specs, model)


def examples(tf: Any, model: Model, batch: int, shapes: dict[str, Sequence[int]]) -> dict[str, Any]:
    """Seeded random inputs. Whole numbers are 0 or 1, which any table of embeddings has."""
    import numpy

    found = {}
    for number, (name, spec) in enumerate(sorted(model.inputs.items())):
        own = spec.shape.as_list() if spec.shape.rank is not None else [None, None]
        shape: list[Any] = list(shapes.get(name, ())) or own
        if None in shape[1:] or not (spec.dtype.is_floating or spec.dtype.is_integer or spec.dtype.is_bool):
            raise Unusable(
                f"No example can be made up for the input {name}, which is {spec.dtype.name} of shape {spec.shape}.",
                f"Give its shape, as in --shape {name}=1,224,224,3. Inputs must be numbers.",
            )
        values = numpy.random.RandomState(number).uniform(0, 1, [batch if size is None else size for size in shape])
        found[name] = tf.constant(
            (values if spec.dtype.is_floating else values > 0.5).astype(spec.dtype.as_numpy_dtype)
        )
    return found


def _saved_model(tf: Any, path: str, signature: str) -> Model:
    loaded = tf.compat.v2.saved_model.load(path)
    if signature not in loaded.signatures:
        names = ", ".join(loaded.signatures) or "none"
        raise Unusable(f"{path} has no signature {signature}. It has: {names}.", "Name one with --signature.")
    function = loaded.signatures[signature]
    # The only record of the names that works for models of TF 1 too.
    specs = {
        name: tf.TensorSpec(each.shape, each.dtype, name) for name, each in zip(function._arg_keywords, function.inputs)
    }
    return Model(function, specs, loaded)


def _checkpoint_prefix(tf: Any, path: str) -> str:
    if os.path.isdir(path):
        found = glob.glob(os.path.join(glob.escape(path), "*.meta"))
        path = tf.train.latest_checkpoint(path) or (found[0] if len(found) == 1 else "")
    prefix = path[: -len(".meta")] if path.endswith(".meta") else path
    return prefix if os.path.exists(prefix + ".meta") else ""


def _checkpoint(tf: Any, prefix: str, inputs: Sequence[str], outputs: Sequence[str]) -> Model:
    v1 = tf.compat.v1
    with tf.Graph().as_default() as graph, v1.Session() as session:
        v1.train.import_meta_graph(prefix + ".meta", clear_devices=True).restore(session, prefix)
        operations = [each for each in graph.get_operations() if each.outputs]
        names = [name.partition(":")[0] for name in outputs]
        if not names or not set(names) <= {each.name for each in operations}:
            ends = [each.name for each in operations if not each.outputs[0].consumers() and "/" not in each.name]
            raise Unusable(
                "A checkpoint does not say what its outputs are." if not names else f"{prefix} lacks one of {names}.",
                f"Name them with --outputs. Nothing reads these: {', '.join(ends[:10]) or 'none'}.",
            )
        # The original weights, in the part of the graph that the outputs need.
        definition = v1.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), names)
    fed = [name.partition(":")[0] for name in inputs] or [
        each.name for each in definition.node if each.op == "Placeholder"
    ]
    return from_graph(
        tf,
        definition,
        {name.replace("/", "_"): name + ":0" for name in fed},
        {name.partition(":")[0]: name if ":" in name else name + ":0" for name in outputs},
    )


def from_graph(tf: Any, definition: Any, inputs: dict[str, str], outputs: dict[str, str]) -> Model:
    """`inputs` and `outputs` map names to the graph's tensors."""
    whole = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(definition, name=""), [])
    tensor = whole.graph.as_graph_element
    part = whole.prune([tensor(name) for name in inputs.values()], {key: tensor(name) for key, name in outputs.items()})
    specs = {key: tf.TensorSpec(tensor(name).shape, tensor(name).dtype, key) for key, name in inputs.items()}
    function = tf.function(lambda **given: part(*(given[key] for key in inputs)))
    return Model(function.get_concrete_function(**specs), specs, part)
