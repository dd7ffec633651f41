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

from . import builtin, freezing, models

WARM_UP_STEPS = 2
SAMPLED_VALUES = 2000


def make_step(job: dict[str, Any]) -> builtin.Step:
    if job["kind"] == "lite":
        return builtin.lite(job["model"], int(os.environ.get("TF_NUM_INTRAOP_THREADS", 1)))
    tf = models.tensorflow()
    if job["gpu"] and not tf.config.experimental.list_physical_devices("GPU"):
        raise models.Unusable("TensorFlow sees no GPU.", "Run `tensorsmith doctor`.")
    if job["kind"] == "matmul":
        return builtin.matmul(tf, job["size"])
    if job["kind"] == "mnist":
        return builtin.mnist(tf)
    return builtin.inference(tf, load_model(tf, job), job["size"], job["shapes"])


def load_model(tf: Any, job: dict[str, Any]) -> models.Model:
    if job["model"]:
        return models.load(tf, job["model"], job["inputs"], job["outputs"], job["signature"])
    return builtin.resnet50(tf)


def freeze(job: dict[str, Any]) -> dict[str, Any]:
    tf = models.tensorflow()
    frozen = freezing.freeze(tf, load_model(tf, job), job["optimised"])
    freezing.save(tf, frozen, job["freeze_to"])
    nodes = [frozen.nodes_before, len(frozen.graph.node)]
    return {"inputs": frozen.inputs, "outputs": frozen.outputs, "nodes": nodes, "folded": frozen.folded}


def serve(job: dict[str, Any], answer: Any) -> None:
    step = make_step(job)
    for _ in range(1 if job["kind"] == "matmul" and job["size"] > 4000 else WARM_UP_STEPS):
        results = step.run()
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


if __name__ == "__main__":
    main()
