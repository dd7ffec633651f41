"""Finds the fastest engine that computes a frozen model rightly. It is handed a way to compare, and starts nothing."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from ...module_utils._base.errors import Failure
from ...module_utils._base.statistics import Estimate, estimate
from ...module_utils._in_release.engines import PACKAGES, PRECISIONS
from .trials import TOLERANCE, Timing

ROUNDS = 3
IN_REACH = 0.75  # of the leader's speed. A slower engine is not timed again


@dataclass
class Entrant:
    engine: str
    precision: str = "full"
    ratios: list[float] = field(default_factory=list)  # its speed over the original's, in each round
    error: float = 0.0
    dropped: str = ""  # why

    @property
    def name(self) -> str:
        return self.engine + f" in {self.precision}" * (self.precision != "full")

    @property
    def speed(self) -> float:
        return statistics.geometric_mean(self.ratios) if self.ratios and not self.dropped else 0.0

    @property
    def speedup(self) -> Estimate:
        return estimate(self.ratios)


def entrants_for(asked: str, precision: str, present: Collection[str]) -> list[Entrant]:
    """With `auto`, reduced precision has to beat full precision too."""
    able = [engine for engine in PRECISIONS[precision] if asked in ("auto", engine)]
    if not able:
        raise Failure(f"{asked} has no {precision} here.", f"Use --engine {' or '.join(PRECISIONS[precision])}.")
    if not set(able) & set(present):
        raise Failure(
            f"This release lacks the engine {able[0]}.", "Ask your admin to add the engine to tensorflow_engines."
        )
    entrants = [Entrant(engine, precision) for engine in able if engine in present]
    if asked == "auto" and precision != "full":
        entrants += [Entrant(engine) for engine in PACKAGES if engine in present]
    return entrants


def race(
    entrants: Sequence[Entrant],
    compare: Callable[[Sequence[Entrant]], Sequence[Timing]],
    reduced_tolerance: float,
    say: Callable[[str], None],
) -> Entrant:
    """`compare` times the original, and then these. The entrants are filled in, and the winner is returned."""
    for number in range(ROUNDS):
        say(f"Comparing with the original, round {number + 1} of {ROUNDS}.")
        pace = IN_REACH * max(each.speed for each in entrants)
        running = [each for each in entrants if not each.dropped and each.speed >= pace]
        original, *timings = compare(running)
        if original.failure or not original.outputs:
            raise _no_original(original)
        for entrant, timing in zip(running, timings):
            _judge(entrant, timing, original, TOLERANCE if entrant.precision == "full" else reduced_tolerance)
            if entrant.dropped:
                say(f"Dropped {entrant.name}. {entrant.dropped}")
    winner = max(entrants, key=lambda each: each.speed)
    if not winner.speed:
        reduced = winner.precision != "full" and winner.error
        raise Failure(
            "\n  ".join(["Nothing was written.", *(f"{each.name}: {each.dropped}" for each in entrants)]),
            "Raise --tolerance, or keep full precision."
            if reduced
            else "Export the model for inference, with training=False and nothing random. Or try --engine auto.",
        )
    return winner


def _judge(entrant: Entrant, timing: Timing, original: Timing, tolerance: float) -> None:
    if timing.failure:
        entrant.dropped = " ".join(timing.failure.problem.split())[:300]
        return
    entrant.error = min(1e9, max(entrant.error, timing.error(original)))
    entrant.ratios.append(timing.over(original))
    if entrant.error > tolerance:
        entrant.dropped = f"Its outputs differ by {entrant.error:.1e} of the largest, and {tolerance:g} is allowed."


def _no_original(original: Timing) -> Failure:
    if failure := original.failure:
        return Failure(f"The model does not run, so nothing was written. {failure.problem}", failure.remedy)
    return Failure(
        "The model has no output of numbers to compare, so nothing was written.",
        "Export the model with a numeric output.",
    )
