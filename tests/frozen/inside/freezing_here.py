"""Freezes models in this process, by the steps that the command runs in its workers, and judges the results."""

import itertools
import warnings
from pathlib import Path

import numpy
from ansible_collections.tensorsmith.hpc.plugins.module_utils._in_release import engines, frozen_folder
from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._graphs.sizes import Unproven
from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._workloads import worker
from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._workloads.checking import Mismatch

ENGINES = ("xla", "litert", "openvino")
_numbers = itertools.count()


class Frozen:
    """`made` is what the command reports. `refusals` has the reason for each engine that did not get the model."""

    def __init__(self, path, batch=2, **options):
        self.folder = str(Path(f"frozen-{next(_numbers)}").absolute())
        self.job = {
            "model": str(path),
            "freeze_to": self.folder,
            "references": f"{self.folder}-references",
            "size": batch,
            "precision": "full",
            "optimised": True,
            "own_names": True,
            "shapes": {},
            "samples": "",
            "signature": "",
            "inputs": (),
            "outputs": (),
            "imports": (),
            **options,
        }
        self.made = worker.freeze(self.job)
        self.refusals = {}
        self.only_timed_shape = {}

    def on(self, engine):
        """The loaded model, or None if the engine is refused."""
        if engine != "tf":
            try:
                self.only_timed_shape[engine] = worker.prove({**self.job, "engine": engine})["only_timed_shape"]
            except (Unproven, Mismatch) as refusal:
                self.refusals[engine] = str(refusal)
                return None
        changes = frozen_folder.read_changes(self.folder, engine, "full")
        model = engines.Model(self.folder, {**frozen_folder.describe(self.folder), **changes})
        assert model.engine == engine
        return model


def is_served_by_engine(model, *arrays):
    return model._computer._on_engine([numpy.asarray(each) for each in arrays]) is not None


def outcome(function, *arrays):
    """A list of arrays, or None for an error."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            results = function(*arrays)
        except Exception:
            return None
    if isinstance(results, dict):
        results = list(results.values())
    return [numpy.asarray(each) for each in (results if isinstance(results, list | tuple) else [results])]


def differences(got, right, share=1e-3):
    """A mask. This is on purpose not the product's own comparison."""
    if right.dtype.kind != "f":
        return got != right
    share = 1e-10 if right.dtype == "float64" else share
    largest = numpy.abs(right[numpy.isfinite(right)]).max(initial=0)
    return ~numpy.isclose(got, right, share, share * largest / 100 + 1e-30, equal_nan=True)


def agree(got, right, share=1e-3):
    """Of two outcomes."""
    if got is None or right is None:
        return got is right
    return all(
        (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype) and not differences(ours, theirs, share).any()
        for ours, theirs in zip(got, right, strict=True)
    )


def litert_fails_sigmoid():
    """Its kernel for AVX-512 gives NaN for a very large input, so it must be refused there."""
    with open("/proc/cpuinfo") as cpu:
        return " avx512f " in cpu.read()
