"""Dotted version numbers and half-open ranges of them. Nodes have no `packaging` library."""

from __future__ import annotations

import re
from dataclasses import dataclass


def numbers(version: str) -> tuple[int, ...]:
    """The leading numbers of a version, padded to three: `7.7.0rc1` and `7.7` both give (7, 7, 0)."""
    found = re.match(r"\d+(?:\.\d+)*", version)
    parts = tuple(int(part) for part in found.group().split(".")) if found else ()
    return parts + (0,) * (3 - len(parts))


def major(version: str) -> int:
    return numbers(version)[0]


def series(version: str) -> str:
    """`2.14.1` gives `2.14`."""
    return "{}.{}".format(*numbers(version))


@dataclass(frozen=True)
class Range:
    """Versions from `least` to `most`, both included. A short `most` covers all that start with it: 6 admits 6.5.0."""

    least: str
    most: str

    def __contains__(self, version: str) -> bool:
        digits = self.most.count(".") + 1
        return numbers(self.least) <= numbers(version) and numbers(version)[:digits] <= numbers(self.most)[:digits]

    def __str__(self) -> str:
        if self.least == self.most:
            return self.least
        return f"{self.least} to {self.most}" + (".x" if self.most.count(".") < self.least.count(".") else "")

    def specifier(self) -> str:
        """The range as conda and pip write it."""
        *head, last = self.most.split(".")
        return f">={self.least},<{'.'.join([*head, str(int(last) + 1)])}"
