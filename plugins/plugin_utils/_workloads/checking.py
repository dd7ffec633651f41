"""Checks a frozen model against the original's answers, which are stored for the processes of the engines.

Runs under a release's own Python, 3.7 at the oldest.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy

from ...module_utils._in_release.sessions import TOO_SMALL, Run, open_session
from .._graphs.nodes import all_nodes, node_name
from . import freezing
from .cases import Case, cases_for
from .comparing import TOLERANCES, share_of_largest, wrong_values
from .freezing import Frozen
from .models import Model
from .refusal import Unusable, first_line

_RANDOM = re.compile(r"(?!Stateless).*(Random|Multinomial|TruncatedNormal|CandidateSampler)")
_DISTURBED_INPUTS = 6
_DISTURBED_WEIGHTS = 4
_DISTURBED_BITS = 3
# What is tried, until the graph passes.
_ATTEMPTS = (
    freezing.REWRITES,
    (freezing.SIMPLIFYING, freezing.FOLDING),
    (freezing.SIMPLIFYING, freezing.STRIDES),
    (freezing.SIMPLIFYING,),
    (),
)


class Mismatch(Exception):
    """How a result differs from the original's, as a sentence."""


class Reference:
    """The cases, and the original's answer to each: its outputs, or the text of its error."""

    def __init__(self, tf: Any, frozen: Frozen, batches: Sequence[dict[str, Any]], folder: str) -> None:
        self._tf = tf
        self._frozen = frozen
        self._batches = [[batch[name] for name in frozen.inputs] for batch in batches]
        self._folder = folder
        self._copies: dict[int, Run] = {}
        types = {value.type for node in all_nodes(frozen.graph) for value in node.attr.values()}
        used = [name for name in TOLERANCES if tf.as_dtype(name).as_datatype_enum in types]
        self._coarsest = max(used, key=TOLERANCES.__getitem__, default="float64")

    def record(self, original: Run) -> None:
        os.makedirs(self._folder, exist_ok=True)
        for number, case in enumerate(self._cases()):
            answer = attempt(original, case.arrays)
            if isinstance(answer, str) and case.is_example:
                raise Unusable(
                    f"The model does not run on {case.name}, so nothing was written: {answer}",
                    "Give inputs that it takes, with --samples, --batch or --shape.",
                )
            with open(os.path.join(self._folder, str(number)), "wb") as stream:
                pickle.dump(answer, stream, pickle.HIGHEST_PROTOCOL)

    def __iter__(self) -> Iterator[tuple[Case, Any]]:
        for number, case in enumerate(self._cases()):
            with open(os.path.join(self._folder, str(number)), "rb") as stream:
                yield case, pickle.load(stream)

    def judge(self, case: Case, got: Any, right: Any, rounding_only: bool = True) -> float:
        """Raises `Mismatch`, or returns the error, as a share of the largest output."""
        if isinstance(got, str) and (isinstance(right, str) or got == TOO_SMALL):
            return 0.0
        if isinstance(got, str):
            raise Mismatch(f"It fails on {case.name}: {got}")
        if isinstance(right, str):
            raise Mismatch(f"It gives numbers on {case.name}, where the original raises an error.")
        for number, (name, ours, theirs) in enumerate(zip(self._frozen.outputs, got, right)):
            if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
                raise Mismatch(
                    f"On {case.name}, {name} is {ours.dtype} {ours.shape}, not {theirs.dtype} {theirs.shape}."
                )
            if not rounding_only:
                continue
            wrong = self._beyond_rounding(case, number, ours, theirs)
            if wrong.any():
                raise Mismatch(
                    f"On {case.name}, {name} has {ours[wrong][0]} where the original has {theirs[wrong][0]}."
                )
        return max(map(share_of_largest, got, right))

    def _cases(self) -> Iterator[Case]:
        ranks = [each.ndim for each in self._batches[0]]
        return cases_for(self._batches, declared_shapes(self._tf, self._frozen, ranks))

    def _beyond_rounding(self, case: Case, number: int, got: Any, right: Any) -> Any:
        """A mask over that output. The graph is disturbed only as often as it takes to explain each difference."""
        wrong = wrong_values(got, right, self._coarsest)
        variants = []
        answers = self._disturbed_answers(case)
        while wrong.any():
            answer = next(answers, "")
            if isinstance(answer, str) or answer[number].shape != right.shape:
                break
            variants.append(answer[number])
            wrong = wrong_values(got, right, self._coarsest, variants)
        return wrong

    def _disturbed_answers(self, case: Case) -> Iterator[Any]:
        """The graph's own answer, and then those on disturbed inputs. Disturbed weights cost most, and come last."""
        source = numpy.random.RandomState(0)
        yield attempt(self._copy(0), case.arrays)
        for number in (*[0] * _DISTURBED_INPUTS, *range(1, _DISTURBED_WEIGHTS + 1)):
            yield attempt(self._copy(number), [_disturbed(each, source) for each in case.arrays])

    def _copy(self, number: int) -> Run:
        """The first is the graph as it is, and the others have disturbed weights."""
        if number not in self._copies:
            graph = _with_disturbed_weights(self._tf, self._frozen.graph, number) if number else self._frozen.graph
            self._copies[number] = runner_of(self._frozen._replace(graph=graph))
        return self._copies[number]


def declared_shapes(tf: Any, frozen: Frozen, ranks: Sequence[int]) -> list[list[int | None]]:
    """With None for each open size. `ranks` stand in for those that the model leaves open."""
    nodes = {node.name: node for node in frozen.graph.node}
    shapes = [tf.TensorShape(nodes[node_name(tensor)].attr["shape"].shape) for tensor in frozen.inputs.values()]
    return [shape.with_rank(rank).as_list() for shape, rank in zip(shapes, ranks)]


def attempt(run: Any, *arguments: Any) -> Any:
    try:
        return run(*arguments)
    except Exception as error:
        return first_line(error)


def best_passing(
    tf: Any, model: Model, plain: Frozen, batches: Sequence[dict[str, Any]], folder: str
) -> tuple[Frozen, list[str], float]:
    """The graph with all the rewrites that keep it right, the names of those that are left out, and its error."""
    reference = Reference(tf, plain, batches, folder)
    reference.record(runner_of(plain) if _is_random(plain.graph) else _original(tf, model, plain))
    for rewrites in _ATTEMPTS:
        try:
            rewritten = freezing.rewritten(tf, model, plain, rewrites)
            frozen, largest_error = _first_passing(reference, freezing.ways_of_fusing(model, rewritten))
        except Exception as error:
            reason = first_line(error)
            continue
        left_out = [name for name in freezing.REWRITES if name not in rewrites]
        return frozen, left_out, largest_error
    raise Unusable(
        f"As a graph, the model differs from the original, so nothing was written. {reason}",
        "Make its layers compute with TensorFlow's operations alone, or give its inputs fixed sizes.",
    )


def _first_passing(reference: Reference, candidates: Sequence[Frozen]) -> tuple[Frozen, float]:
    """With its largest error on the examples. If none passes, the last one's `Mismatch` is raised."""
    for frozen in candidates[:-1]:
        with contextlib.suppress(Mismatch):
            return frozen, _error_of(reference, frozen)
    return candidates[-1], _error_of(reference, candidates[-1])


def _error_of(reference: Reference, frozen: Frozen) -> float:
    run = runner_of(frozen)
    errors = [(reference.judge(case, attempt(run, case.arrays), right), case) for case, right in reference]
    return max(error for error, case in errors if case.is_example)


def runner_of(frozen: Frozen) -> Run:
    """A graph that draws random numbers gets the same ones at each call, so that two such graphs can be compared."""
    fed = list(frozen.inputs.values())
    wanted = list(frozen.outputs.values())
    if not _is_random(frozen.graph):
        return open_session(frozen.graph, fed, wanted, frozen.not_empty, frozen.fusing)
    seeded = type(frozen.graph)()
    seeded.CopyFrom(frozen.graph)
    for node in all_nodes(seeded):
        if _RANDOM.match(node.op):
            node.attr["seed"].i = node.attr["seed2"].i = 1
    return lambda arrays: open_session(seeded, fed, wanted, frozen.not_empty, frozen.fusing)(arrays)


def _is_random(graph: Any) -> bool:
    return any(_RANDOM.match(node.op) for node in all_nodes(graph))


def _original(tf: Any, model: Model, frozen: Frozen) -> Run:
    def run(arrays: list[Any]) -> Sequence[Any]:
        results = (model.eager or model.function)(
            **{name: tf.constant(each) for name, each in zip(frozen.inputs, arrays)}
        )
        return [numpy.asarray(results[name].numpy(), results[name].dtype.as_numpy_dtype) for name in frozen.outputs]

    return run


def _disturbed(array: Any, source: Any) -> Any:
    if array.dtype.kind != "f":
        return array
    reach = 2**_DISTURBED_BITS * float(numpy.finfo(array.dtype).eps)
    with numpy.errstate(all="ignore"):
        return numpy.asarray(array * source.uniform(1 - reach, 1 + reach, array.shape)).astype(array.dtype)


def _with_disturbed_weights(tf: Any, graph: Any, seed: int) -> Any:
    """A single number is left alone, as it may be an exponent or a threshold."""
    source = numpy.random.RandomState(seed)
    copy = type(graph)()
    copy.CopyFrom(graph)
    for node in copy.node:
        if node.op == "Const" and tf.as_dtype(node.attr["dtype"].type).is_floating:
            value = tf.make_ndarray(node.attr["value"].tensor)
            if value.size > 1:
                node.attr["value"].tensor.CopyFrom(tf.compat.v1.make_tensor_proto(_disturbed(value, source)))
    return copy
