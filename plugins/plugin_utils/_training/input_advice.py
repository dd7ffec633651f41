"""The change that would make a script's input faster. Runs under a release's own Python, 3.7 at the oldest."""

from __future__ import annotations

from typing import Any

_AUTOTUNE = "tf.data.AUTOTUNE"


def advice_for(tf: Any, data: Any) -> list[str]:
    if hasattr(data, "use_multiprocessing") and getattr(data, "workers", 1) <= 1:
        return [f"Give {type(data).__name__} `workers=4, use_multiprocessing=True`, through `super().__init__`."]
    if not isinstance(data, tf.data.Dataset):
        return [f"Read the input with tf.data, and end it with `.prefetch({_AUTOTUNE})`."]
    stages = _stages(data)
    kinds = [type(stage).__name__.lstrip("_") for stage in stages]
    found = []
    if "GeneratorDataset" in kinds or any(map(_calls_python, stages)):
        found.append("It runs Python for each element, on one core. Use TensorFlow's own operations, or `.cache()`.")
    if "MapDataset" in kinds:
        found.append(f"Add `num_parallel_calls={_AUTOTUNE}` to `.map(...)`.")
    if "InterleaveDataset" in kinds:
        found.append(f"Add `num_parallel_calls={_AUTOTUNE}` to `.interleave(...)`.")
    if "CacheDataset" not in kinds:
        found.append("If the examples fit in memory, put `.cache()` after the stages that give the same in each epoch.")
    if "PrefetchDataset" not in kinds:
        found.append(f"End the pipeline with `.prefetch({_AUTOTUNE})`.")
    return found or ["The pipeline is parallel, cached and prefetched already. Ask for more CPUs."]


def _stages(dataset: Any) -> list[Any]:
    return [dataset, *(stage for source in dataset._inputs() for stage in _stages(source))]


def _calls_python(stage: Any) -> bool:
    graphs = [wrapper.function.graph for wrapper in stage._functions()]
    kinds = [operation.type for graph in graphs for operation in graph.get_operations()]
    return any("PyFunc" in kind or kind == "GeneratorDataset" for kind in kinds)
