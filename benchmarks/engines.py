"""`tensorsmith freeze --engine auto` against the untouched wheel, and against each engine used by hand.

Run: .venv/bin/python benchmarks/engines.py PREFIX [ROUNDS] [BATCH...]

PREFIX has the official wheel, with `tensorflow_engines: [litert, openvino]`. For each model and batch, all sides are
loaded at once, each in its own process, and take turns in random order while the others are stopped. The sides by hand
get none of our settings, and convert the original model as each engine's manual says.
"""

from __future__ import annotations

import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

MODELS = {"resnet50": (224, 224, 3), "mobilenet_v2": (224, 224, 3), "encoder": (128, 256)}
BY_HAND = ("untouched", "xla", "litert", "openvino")
TURN_SECONDS = 0.5


def make(name: str) -> None:
    """With biases and statistics that are not zero, as a trained model has."""
    import keras
    import numpy

    if name == "encoder":
        layers = keras.layers
        value = start = keras.Input(MODELS[name])
        for _ in range(4):
            value = layers.LayerNormalization()(value + layers.MultiHeadAttention(4, 64)(value, value))
            value = layers.LayerNormalization()(value + layers.Dense(256)(layers.Dense(1024, activation="gelu")(value)))
        model = keras.Model(start, layers.Dense(10)(layers.GlobalAveragePooling1D()(value)))
    else:
        kind = keras.applications.ResNet50 if name == "resnet50" else keras.applications.MobileNetV2
        model = kind(weights=None, classifier_activation=None)
    source = numpy.random.RandomState(0)
    for each in model.weights:
        if "kernel" in each.name:
            depthwise = "depthwise" in each.path
            inputs = numpy.prod(each.shape[:2] if depthwise else each.shape[:-1])
            each.assign(source.uniform(-1, 1, each.shape) * (3 / inputs) ** 0.5)
        else:
            each.assign(source.uniform(-0.1, 0.1, each.shape) + ("gamma" in each.name or "variance" in each.name))
    model.save(f"{name}.keras")
    model.export(name, verbose=False)


def opened(side: str, name: str, given: Any) -> Callable[[], Any]:
    if side == "auto":
        import tensorsmith

        model = tensorsmith.load(f"{name}-{len(given)}")
        return lambda: next(iter(model(given).values()))
    if side == "openvino":
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        import openvino

        graph = openvino.convert_model(name, input=list(given.shape))
        request = openvino.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"}).create_infer_request()
        return lambda: request.infer([given])[0]
    import tensorflow as tf

    original = tf.keras.models.load_model(f"{name}.keras")
    function = tf.function(lambda x: original(x, training=False), jit_compile=side == "xla")
    if side != "litert":
        return lambda: function(given).numpy()
    from ai_edge_litert.interpreter import Interpreter

    original.export(f"fixed-{name}", input_signature=[tf.TensorSpec(given.shape)], verbose=False)
    content = tf.lite.TFLiteConverter.from_saved_model(f"fixed-{name}", signature_keys=["serve"]).convert()
    runner = Interpreter(model_content=content, num_threads=len(os.sched_getaffinity(0))).get_signature_runner()
    (fed,) = runner.get_input_details()
    return lambda: next(iter(runner(**{fed: given}).values()))


def serve(side: str, name: str, batch: str) -> None:
    import numpy

    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    run = opened(side, name, numpy.random.RandomState(0).uniform(0, 1, (int(batch), *MODELS[name])).astype("float32"))
    run()
    print(json.dumps(run()[0].tolist()), file=channel, flush=True)
    for _line in sys.stdin:
        start, steps = time.perf_counter(), 0
        while time.perf_counter() - start < TURN_SECONDS:
            run()
            steps += 1
        print(steps / (time.perf_counter() - start), file=channel, flush=True)


def compare(prefix: str, folder: str, name: str, batch: int, rounds: int) -> dict[str, list[float]]:
    """Each side's speed in each round."""
    sides: dict[str, Any] = {}
    rates: dict[str, list[float]] = {side: [] for side in (*BY_HAND, "auto")}
    try:
        for side in rates:
            env = {**os.environ, **({} if side == "auto" else {"TENSORSMITH_PROFILE": "none"})}
            command = [f"{prefix}/bin/python", __file__, "--serve", side, name, str(batch)]
            pipe = subprocess.PIPE
            sides[side] = subprocess.Popen(
                command, cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
            )
        outputs = {}
        for side, process in sides.items():
            outputs[side] = json.loads(process.stdout.readline() or sys.exit(f"{side} fails on {name}."))
            process.send_signal(signal.SIGSTOP)
            right = outputs["untouched"]
            if max(abs(a - b) for a, b in zip(outputs[side], right, strict=True)) > 1e-3 * max(map(abs, right)):
                sys.exit(f"{side} gives other results on {name}.")
        for number in range(rounds):
            for side in random.Random(number).sample(list(sides), len(sides)):
                sides[side].send_signal(signal.SIGCONT)
                print(file=sides[side].stdin, flush=True)
                rates[side].append(float(sides[side].stdout.readline()))
                sides[side].send_signal(signal.SIGSTOP)
    finally:
        for process in sides.values():
            process.kill()
    return rates


def main(prefix: str, rounds: int, batches: list[int]) -> None:
    gains: dict[int, list[float]] = {batch: [] for batch in batches}
    with tempfile.TemporaryDirectory() as folder:
        for name in MODELS:
            subprocess.run(
                [f"{prefix}/bin/python", __file__, "--make", name], cwd=folder, check=True, capture_output=True
            )
            for batch in batches:
                freeze = ["freeze", "--json", "--engine=auto", f"--batch={batch}", f"{name}.keras", f"{name}-{batch}"]
                made = json.loads(subprocess.check_output([f"{prefix}/bin/tensorsmith", *freeze], cwd=folder))
                rates = compare(prefix, folder, name, batch, rounds)

                def over(one: str, other: str, rates: dict[str, list[float]] = rates) -> float:
                    return statistics.median(a / b for a, b in zip(rates[one], rates[other], strict=True))

                best = max(BY_HAND, key=lambda side: over(side, "untouched"))
                gains[batch].append(over("auto", "untouched"))
                each = ", ".join(f"{side} {over(side, 'untouched'):.2f}x" for side in list(rates)[1:])
                print(
                    f"{name}, batch {batch}: {each}; ours, {made['engine']}, {over('auto', best):.2f}x {best} by hand"
                )
                sys.stdout.flush()
    for batch, each_gain in gains.items():
        print(f"Batch {batch}, auto against untouched, geometric mean: {statistics.geometric_mean(each_gain):.2f}x")


if __name__ == "__main__":
    if sys.argv[1] == "--make":
        make(sys.argv[2])
    elif sys.argv[1] == "--serve":
        serve(*sys.argv[2:])
    else:
        main(sys.argv[1], int([*sys.argv[2:], 7][0]), list(map(int, sys.argv[3:])) or [1, 32])
