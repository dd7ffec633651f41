"""One side of a comparison. It sets its workload up, and then works for as long as each line of its input says.

Runs under a release's own Python, 3.7 at the oldest. Each answer is a line of JSON, on a descriptor that nothing
else writes to.
"""

from __future__ import annotations

import json
import os
import sys
import time
from typing import Any

import numpy

from ...module_utils._in_release.engines import Model
from ...module_utils._in_release.frozen_folder import describe, read_changes, write_changes
from . import builtin, checking, examples, freezing, models, proving, saving
from .refusal import Unusable, first_line

WARM_UP_STEPS = 2
SAMPLED_VALUES = 2000
_ANOTHER_ENGINE = "Choose another --engine."


def make_step(job: dict[str, Any]) -> builtin.Step:
    if job["kind"] == "lite":
        return builtin.lite(job["model"], int(os.environ.get("TF_NUM_INTRAOP_THREADS", 1)))
    if job["engine"]:
        about = {**describe(job["model"]), **read_changes(job["model"], job["engine"], job["precision"])}
        model = Model(job["model"], about)
        if model.engine != job["engine"]:
            raise Unusable(f"{job['engine']} cannot open the model.", _ANOTHER_ENGINE)
        return builtin.on_batch(model, batches_of_frozen(job, about)[0])
    tf = models.tensorflow()
    if job["gpu"] and not tf.config.experimental.list_physical_devices("GPU"):
        raise Unusable("TensorFlow sees no GPU.", "Run `tensorsmith doctor`.")
    if job["kind"] == "matmul":
        return builtin.matmul(tf, job["size"])
    if job["kind"] == "mnist":
        return builtin.mnist(tf)
    if job["kind"] == "fit":
        return builtin.fit(tf, job["name"].partition("-")[2])
    original = load_model(tf, job)
    return builtin.inference(tf, original, batches_for(job, original)[0])


def load_model(tf: Any, job: dict[str, Any]) -> models.Model:
    if not job["model"]:
        return builtin.resnet50(tf)
    options = {name: job[name] for name in ("inputs", "outputs", "signature", "own_names", "imports")}
    return models.load(tf, job["model"], **options, any_keras=not job["references"])


def samples_for(job: dict[str, Any], dtypes: dict[str, str]) -> list[dict[str, Any]]:
    return examples.read_samples(job["samples"], dtypes, job["size"]) if job["samples"] else []


def batches_for(job: dict[str, Any], model: models.Model) -> list[dict[str, Any]]:
    batches = samples_for(job, {name: spec.dtype.name for name, spec in model.inputs.items()})
    if batches:
        for name, given in batches[0].items():
            if not model.inputs[name].shape.is_compatible_with(given.shape):
                raise Unusable(
                    f"A batch of {job['samples']} is {given.shape}, but {name} takes {model.inputs[name].shape}.",
                    "Save the examples along the first axis.",
                )
    return batches or [examples.example_for(model, job["size"], job["shapes"])]


def batches_of_frozen(job: dict[str, Any], about: dict[str, Any]) -> list[dict[str, Any]]:
    dtypes = {name: spec["dtype"] for name, spec in about["inputs"].items()}
    return samples_for(job, dtypes) or [examples.made_up(about["inputs"])]


def freeze(job: dict[str, Any]) -> dict[str, Any]:
    tf = models.tensorflow()
    model = load_model(tf, job)
    batches = batches_for(job, model)
    plain = freezing.freeze(tf, model)
    left_out: list[str] = []
    error = 0.0
    if job["references"]:
        frozen, left_out, error = checking.best_passing(tf, model, plain, batches, job["references"])
    else:
        rewritten = freezing.rewritten(tf, model, plain, freezing.REWRITES if job["optimised"] else ())
        frozen = freezing.ways_of_fusing(model, rewritten)[0]
    saving.save(tf, frozen, model, batches[0], job["freeze_to"])
    return {
        "inputs": frozen.inputs,
        "outputs": frozen.outputs,
        "nodes": [len(plain.graph.node), len(frozen.graph.node)],
        "folded": frozen.folded,
        "error": error,
        "left_out": left_out,
        "dropped_signatures": list(model.other_signatures),
    }


def prove(job: dict[str, Any]) -> dict[str, Any]:
    tf = models.tensorflow()
    folder = job["freeze_to"]
    engine = job["engine"]
    precision = job["precision"]
    proven = proving.prove(tf, folder, engine, precision, batches_of_frozen(job, describe(folder)), job["references"])
    write_changes(folder, engine, precision, proven.changes)
    return {"error": proven.error, "only_timed_shape": proven.only_timed_shape}


def sampled(result: Any) -> list[float]:
    """At seeded random places, as a fixed step can pass over whole columns."""
    values = result.reshape(-1)
    if len(values) > SAMPLED_VALUES:
        values = values[numpy.random.RandomState(0).randint(len(values), size=SAMPLED_VALUES)]
    return list(values.astype("float64").tolist())


def serve(job: dict[str, Any], answer: Any) -> None:
    step = make_step(job)
    results = step.run()
    for _ in range(WARM_UP_STEPS - 1 if job["kind"] != "matmul" or job["size"] <= 4000 else 0):
        results = step.run()
    answer({"outputs": [sampled(each) for each in map(numpy.asarray, results) if each.dtype.kind in "fiub"]})
    for line in sys.stdin:
        start = time.perf_counter()
        steps = 0
        while not steps or time.perf_counter() - start < float(line):
            step.run()
            steps += 1
        answer({"items": steps * step.items, "seconds": time.perf_counter() - start})


def main() -> None:
    channel = os.fdopen(os.dup(1), "w")
    job = json.loads(sys.argv[1])
    os.dup2(2, 1)

    def answer(data: dict[str, Any]) -> None:
        print(json.dumps(data), file=channel, flush=True)

    try:
        if job["freeze_to"]:
            answer(prove(job) if job["engine"] else freeze(job))
        else:
            serve(job, answer)
    except Unusable as error:
        answer({"problem": error.args[0], "remedy": error.args[1]})
    except Exception as error:
        if job["engine"]:
            answer({"problem": first_line(error), "remedy": _ANOTHER_ENGINE})
        elif job["freeze_to"]:
            problem = f"TensorFlow cannot freeze the model: {first_line(error)}"
            answer({"problem": problem, "remedy": "Export the model for inference, or serve it without freezing it."})
        else:
            raise


if __name__ == "__main__":
    main()
