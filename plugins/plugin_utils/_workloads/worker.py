"""One side of a comparison. It sets its workload up, and then works for as long as each line of its input says.

Runs under a release's own Python, 3.7 at the oldest. Each answer is a line of JSON, on a descriptor that nothing
else writes to.
"""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
import time
from typing import Any

from . import builtin, converting, freezing, models

WARM_UP_STEPS = 2
SAMPLED_VALUES = 2000


def make_step(job: dict[str, Any]) -> builtin.Step:
    if job["kind"] == "lite":
        return builtin.lite(job["model"], int(os.environ.get("TF_NUM_INTRAOP_THREADS", 1)))
    if job["engine"]:
        engines = importlib.import_module("engines")
        about = engines.describe(job["model"])
        model = engines.Model(job["model"], about, job["engine"], job["precision"])
        return builtin.on_batches(model, samples_for(job, about["inputs"]) or [models.made_up(about["inputs"])])
    tf = models.tensorflow()
    if job["gpu"] and not tf.config.experimental.list_physical_devices("GPU"):
        raise models.Unusable("TensorFlow sees no GPU.", "Run `tensorsmith doctor`.")
    if job["kind"] == "matmul":
        return builtin.matmul(tf, job["size"])
    if job["kind"] == "mnist":
        return builtin.mnist(tf)
    model = load_model(tf, job)
    return builtin.inference(tf, model, batches_for(job, model))


def load_model(tf: Any, job: dict[str, Any]) -> models.Model:
    if job["model"]:
        return models.load(tf, job["model"], job["inputs"], job["outputs"], job["signature"], job["own_names"])
    return builtin.resnet50(tf)


def samples_for(job: dict[str, Any], specs: dict[str, Any]) -> list[dict[str, Any]]:
    dtypes = {name: spec["dtype"] for name, spec in specs.items()}
    return models.read_samples(job["samples"], dtypes, job["size"]) if job["samples"] else []


def batches_for(job: dict[str, Any], model: models.Model) -> list[dict[str, Any]]:
    batches = samples_for(job, {name: {"dtype": spec.dtype.name} for name, spec in model.inputs.items()})
    for name, given in batches[0].items() if batches else ():
        if not model.inputs[name].shape.is_compatible_with(given.shape):
            raise models.Unusable(
                f"A batch of {job['samples']} is {given.shape}, but {name} takes {model.inputs[name].shape}.",
                "Save the examples along the first axis.",
            )
    return batches or [models.examples(model, job["size"], job["shapes"])]


def freeze(job: dict[str, Any]) -> dict[str, Any]:
    tf = models.tensorflow()
    if job["engine"]:
        specs = importlib.import_module("engines").describe(job["freeze_to"])["inputs"]
        converting.convert(tf, job["freeze_to"], job["engine"], job["precision"], samples_for(job, specs))
        return {}
    model = load_model(tf, job)
    example, frozen = batches_for(job, model)[0], freezing.freeze(tf, model, job["optimised"])
    freezing.save(tf, frozen, model, example, job["freeze_to"])
    nodes = [frozen.nodes_before, len(frozen.graph.node)]
    return {"inputs": frozen.inputs, "outputs": frozen.outputs, "nodes": nodes, "folded": frozen.folded}


def serve(job: dict[str, Any], answer: Any) -> None:
    step = make_step(job)
    results = step.run()
    for _ in range(WARM_UP_STEPS - 1 if job["kind"] != "matmul" or job["size"] <= 4000 else 0):
        results = step.run()
    results = step.to_compare() if step.to_compare else results
    flat = [each.reshape(-1) for each in results if each.dtype.kind in "fiub"]
    answer({"outputs": [each[:: len(each) // SAMPLED_VALUES + 1].astype("float64").tolist() for each in flat]})
    for line in sys.stdin:
        start, steps = time.perf_counter(), 0
        while not steps or time.perf_counter() - start < float(line):
            step.run()
            steps += 1
        answer({"items": steps * step.items, "seconds": time.perf_counter() - start})


def main() -> None:
    channel, job = os.fdopen(os.dup(1), "w"), json.loads(sys.argv[1])
    os.dup2(2, 1)

    def answer(data: dict[str, Any]) -> None:
        print(json.dumps(data), file=channel, flush=True)

    try:
        if job["freeze_to"]:
            answer(freeze(job))
        else:
            serve(job, answer)
    except models.Unusable as error:
        answer({"problem": error.args[0], "remedy": error.args[1]})
    except Exception as error:
        if not job["engine"]:
            raise
        said = " ".join(str(error).split())
        reason = "".join(re.findall(r"(?:No conversion rule found for|error:) .{1,200}", said)[:1]) or said[:200]
        answer({"problem": f"{type(error).__name__}: {reason}", "remedy": "Choose another --engine."})


if __name__ == "__main__":
    main()
