"""Counts a script's training steps, and lets them run only during the turns that `tune` gives this trial.

Runs under a release's own Python, 3.7 at the oldest. It speaks as `_workloads/worker.py` does: a line of JSON when it
is ready, and one for each line of input.
"""

from __future__ import annotations

import json
import os
import time
from typing import Any, Callable, TextIO

DIAGNOSE = "diagnose"
LEAST_STEPS = 4
_MOST_STEPS = 32
_WARM_SECONDS = 1.2
_DIAGNOSIS_SECONDS = 1.5


class Pacer:
    def __init__(self, orders: TextIO, answers: TextIO, warm_steps: int) -> None:
        """With no `warm_steps`, this is the baseline. It records as many losses as it can in a short while."""
        self._orders = orders
        self._answers = answers
        self._warm_steps = warm_steps
        self._losses: dict[int, list[float]] = {}
        self._order = ""
        self._steps = 0
        self._calls = 0
        self._first_call_seconds = 0.0
        self._begin_turn()
        self.facts: dict[str, Any] = {}  # What the watchers have learnt of the script.
        self.traces = 0
        self.time_without_input: Callable[[], float | None] | None = None  # The seconds of one such step.

    def called(self, steps: int, seconds: float, losses: Callable[[], list[float]]) -> None:
        """After each call of the training function. Asking for the `losses` also waits for a GPU."""
        self._steps += steps
        self._calls += 1
        self._turn_steps += steps
        self._turn_inside += seconds
        if not self._order:
            self._warm_up(seconds, losses())
        elif self._elapsed() >= (_DIAGNOSIS_SECONDS if self._order == DIAGNOSE else float(self._order)):
            losses()
            answer = {"items": self._turn_steps, "seconds": self._elapsed()}
            self._answer({**answer, **self._diagnosis()} if self._order == DIAGNOSE else answer)

    def fail(self, problem: str, remedy: str) -> None:
        print(json.dumps({"problem": problem, "remedy": remedy}), file=self._answers, flush=True)
        os._exit(1)

    def ended(self) -> None:
        """The script has come to its end."""
        print(json.dumps({"ended_after": self._steps}), file=self._answers, flush=True)

    def _warm_up(self, seconds: float, losses: list[float]) -> None:
        self._losses[self._steps] = losses
        if self._calls == 1:
            self._first_call_seconds = seconds
            self._begin_turn()
            return
        if self._warm_steps:
            is_warm = self._steps >= self._warm_steps
        else:
            is_warm = self._steps >= _MOST_STEPS or (self._steps >= LEAST_STEPS and self._elapsed() > _WARM_SECONDS)
        if is_warm:
            self._answer({**self.facts, "losses": self._losses, "first_call_seconds": self._first_call_seconds})

    def _diagnosis(self) -> dict[str, Any]:
        elapsed = self._elapsed()
        found = {
            "busy_cpus": (time.process_time() - self._turn_cpu) / elapsed,
            "traces": self.traces,
            "calls": self._calls,
        }
        step_seconds = self.time_without_input() if self.time_without_input else self._turn_inside / self._turn_steps
        if step_seconds is not None:
            found["waiting_share"] = max(0.0, 1 - step_seconds * self._turn_steps / elapsed)
        return found

    def _answer(self, data: dict[str, Any]) -> None:
        print(json.dumps(data), file=self._answers, flush=True)
        self._order = self._orders.readline().strip()
        if not self._order:
            os._exit(0)
        self._begin_turn()

    def _begin_turn(self) -> None:
        self._turn_steps = 0
        self._turn_inside = 0.0
        self._turn_cpu = time.process_time()
        self._turn_start = time.perf_counter()

    def _elapsed(self) -> float:
        return time.perf_counter() - self._turn_start
