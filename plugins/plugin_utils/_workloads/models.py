"""A user's model, whatever form it was saved in, as a function from named inputs to named outputs.

Runs under a release's own Python, 3.7 at the oldest, with TensorFlow 1.15 at the oldest.
"""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

MOST_SAMPLES = 100  # batches
_NUMBERS = "Export the model with inputs that are numbers."


class Unusable(Exception):
    """Its two arguments are the problem and the remedy."""


class Model(NamedTuple):
    function: Any  # a concrete function, called with a tensor for each of `inputs`
    inputs: dict[str, Any]  # name -> TensorSpec
    owner: Any = None  # whatever keeps its variables alive
    serve: Any = None  # the concrete function that Keras's `export` has saved under that name
    order: Sequence[str] = ()  # of the inputs, where the model has one


def tensorflow() -> Any:
    import tensorflow as tf

    if tf.__version__.startswith("1"):
        tf.compat.v1.enable_v2_behavior()
    return tf


def load(
    tf: Any,
    path: str,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    signature: str = "",
    own_names: bool = False,
) -> Model:
    try:
        if os.path.exists(os.path.join(path, "saved_model.pb")):
            return _saved_model(tf, path, signature or "serving_default")
        if path.endswith((".keras", ".h5", ".hdf5")):
            return from_keras(tf, tf.keras.models.load_model(path, compile=False), own_names)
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
        f"{path} is not a SavedModel, Keras file or checkpoint with a graph.",
        "Name a folder with saved_model.pb, a .keras or .h5 file, or a TF 1 checkpoint's .meta file.",
    )


def from_keras(tf: Any, model: Any, own_names: bool = False) -> Model:
    """Unless `own_names`, a lone output is `output_0`, as it is in Keras's own export."""
    names = [each.name.partition(":")[0] for each in model.inputs]
    specs = {name: tf.TensorSpec(each.shape, each.dtype, name) for name, each in zip(names, model.inputs)}

    def call(**given: Any) -> Any:
        values = [given[name] for name in names]
        shaped = tf.nest.pack_sequence_as(model.input, values) if len(values) > 1 else values[0]
        results = model(shaped, training=False)
        if isinstance(results, dict) and not any(map(tf.nest.is_nested, results.values())):
            return dict(results)
        flat = tf.nest.flatten(results)
        layers = list(getattr(model, "output_names", None) or [model.layers[-1].name])
        named = len(set(layers)) == len(flat) and (own_names or len(flat) > 1)
        return dict(zip(layers if named else (f"output_{number}" for number in range(len(flat))), flat))

    return Model(tf.function(call).get_concrete_function(**specs), specs, model, order=names)


def examples(model: Model, batch: int, shapes: dict[str, Sequence[int]]) -> dict[str, Any]:
    """Seeded random inputs."""
    for name in set(shapes) - set(model.inputs):
        raise Unusable(
            f"--shape names {name}, which is not an input of the model.", f"The model has: {', '.join(model.inputs)}."
        )
    specs = {}
    for name, spec in model.inputs.items():
        own = spec.shape.as_list() if spec.shape.rank is not None else [None, None]
        shape: list[Any] = list(shapes.get(name, ())) or own
        if not (spec.dtype.is_floating or spec.dtype.is_integer or spec.dtype.is_bool):
            raise Unusable(f"No example can be made up for the input {name}, which is {spec.dtype.name}.", _NUMBERS)
        if None in shape[1:] or not spec.shape.is_compatible_with(shape):
            hint = ",".join(str(size or (128 if place else batch)) for place, size in enumerate(own))
            raise Unusable(
                f"No example can be made up for the input {name}, whose shape is {spec.shape}.",
                f"Give the size that you use for each None, as in --shape {name}={hint}.",
            )
        specs[name] = {"shape": [batch if size is None else size for size in shape], "dtype": spec.dtype.name}
    return made_up(specs)


def made_up(specs: dict[str, Any]) -> dict[str, Any]:
    """For inputs of these shapes and types. Whole numbers are 0 or 1, which any table of embeddings has."""
    import numpy

    found = {}
    for number, (name, spec) in enumerate(sorted(specs.items())):
        values = numpy.asarray(numpy.random.RandomState(number).uniform(0, 1, spec["shape"]))
        found[name] = numpy.asarray(values if "float" in spec["dtype"] else values > 0.5).astype(spec["dtype"])
    return found


def read_samples(path: str, dtypes: dict[str, str], batch: int) -> list[dict[str, Any]]:
    """The user's own inputs, in whole batches. `dtypes` has the type of each input, by name."""
    import numpy

    remedy = f"Save one array of examples for each input: numpy.savez(FILE, {'=..., '.join(dtypes)}=...)."
    try:
        loaded = numpy.load(path)
        arrays = dict(loaded) if hasattr(loaded, "files") else {"": loaded}
        if len(arrays) == len(dtypes) == 1:
            arrays = dict(zip(dtypes, arrays.values()))
        arrays = {name: arrays[name].astype(kind) for name, kind in dtypes.items()}
        count = min(MOST_SAMPLES * batch, *map(len, arrays.values())) // batch
    except Exception as error:
        raise Unusable(f"{path} does not have the model's inputs ({type(error).__name__}: {error}).", remedy) from None
    if not count:
        raise Unusable(f"{path} has fewer examples than one batch of {batch}.", remedy)
    return [{name: each[n * batch : (n + 1) * batch] for name, each in arrays.items()} for n in range(count)]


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
    served = getattr(getattr(loaded, "serve", None), "concrete_functions", [])
    serve = served[0] if len(served) == 1 and signature in ("serve", "serving_default") else None
    taken = [each.name for each in tf.nest.flatten(serve.structured_input_signature)] if serve else []
    if sorted(map(str, taken)) != sorted(specs):
        return Model(function, specs, loaded)
    return Model(function, specs, loaded, serve, taken)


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
                f"Name them with --outputs. Likely outputs are: {', '.join(ends[:10]) or 'none'}.",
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
