"""The search for better settings. It knows nothing of processes: it is handed a way to compare, and a clock."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...module_utils._base.statistics import Estimate, estimate

Choices = Mapping[str, str]
# Starts afresh and times the first settings against each of the others, interleaved. Returns how many times as fast
# each of the others was, or None for one that crashed, hung or gave other outputs.
Duel = Callable[[Choices, Sequence[Choices]], Sequence[float | None]]

LEAST_GAIN = 1.02
RIVALS_AT_ONCE = 3
REPEATS = 2  # further duels that a promising rival must get through
CONFIRMATIONS = 7


@dataclass(frozen=True)
class Verdict:
    choices: dict[str, str]  # all of them. The defaults, if there is no winner
    gain: Estimate | None  # of the best candidate over the defaults, whether it won or not
    won: bool
    tried: int
    untried: int


def search(
    options: Mapping[str, Sequence[str]],
    defaults: Choices,
    start: Choices,
    duel: Duel,
    left: Callable[[], float],
    say: Callable[[str], None],
) -> Verdict:
    """Changes one knob at a time while that helps, then confirms. `left` gives the seconds that remain."""
    best, tried = dict(start), {_key(start)}
    costs = [0.0]

    def timed(rivals: Sequence[Choices]) -> Sequence[float | None]:
        before = left()
        ratios = duel(best, rivals)
        costs.append((before - left()) / (len(rivals) + 1))
        return ratios

    def affordable(rivals: int) -> bool:
        return left() > statistics.median(costs[1:] or costs) * (rivals + 1 + 2 * CONFIRMATIONS)

    def moves() -> Iterator[tuple[str, str]]:
        """Those never tried come first. The rest are worth another try, as what is around them has changed."""
        pairs = [
            (knob, option)
            for knob, each in options.items()
            for option in each
            if _key({**best, knob: option}) not in tried
        ]
        return iter(sorted(pairs, key=lambda pair: attempts.get(pair, 0)))

    attempts: dict[tuple[str, str], int] = {}
    while (batch := list(moves())[:RIVALS_AT_ONCE]) and affordable(len(batch)):
        scores: dict[tuple[str, str], list[float]] = {move: [] for move in batch}
        for move in batch:
            tried.add(_key({**best, move[0]: move[1]}))
            attempts[move] = attempts.get(move, 0) + 1
        for number in range(1 + REPEATS):
            if scores and (number == 0 or affordable(len(scores))):
                for move, ratio in zip(list(scores), timed([{**best, knob: option} for knob, option in scores])):
                    scores[move].append(ratio or 0.0)
                    if not ratio or statistics.geometric_mean(scores[move]) < LEAST_GAIN:
                        say(
                            f"  {move[0]} = {move[1]}: "
                            + (f"{statistics.geometric_mean(scores[move]):.2f}x, dropped" if ratio else "failed")
                        )
                        del scores[move]
        means = {move: statistics.geometric_mean(each) for move, each in scores.items()}
        for place, move in enumerate(sorted(means, key=means.__getitem__, reverse=True)):
            say(f"  {move[0]} = {move[1]}: {means[move]:.2f}x, " + ("to be tried again" if place else "kept"))
            if place:
                attempts[move] = -1
            else:
                best[move[0]] = move[1]

    untried = sum(pair not in attempts for pair in moves())
    gain = confirm(defaults, best, duel, say) if best != defaults else None
    won = gain is not None and gain.low > 1 and gain.mean >= LEAST_GAIN
    return Verdict(dict(best if won else defaults), gain, won, len(tried) - 1, untried)


def confirm(defaults: Choices, best: Choices, duel: Duel, say: Callable[[str], None]) -> Estimate | None:
    """In new duels: the ones that picked the candidate flatter it. Their number is fixed, as peeking would too."""
    ratios = []
    for number in range(CONFIRMATIONS):
        (ratio,) = duel(defaults, [best])
        if ratio is None:
            return None
        say(f"  confirmation {number + 1} of {CONFIRMATIONS}: {ratio:.2f}x")
        ratios.append(ratio)
    return estimate(ratios)


def _key(choices: Choices) -> frozenset[tuple[str, str]]:
    return frozenset(choices.items())
