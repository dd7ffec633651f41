"""The one kind of error that reaches an operator."""

from __future__ import annotations


class Failure(Exception):
    """Something is wrong, and `remedy` says what to do. It is reported without a traceback."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(f"{problem}\n{remedy}")
        self.problem = problem
        self.remedy = remedy
