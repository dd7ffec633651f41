"""The rules that follow from the table of known incompatibilities. They come before the general ones."""

from __future__ import annotations

from .._known.table import ROWS
from .rules import Rule, signs

# A failed compile or link prints more lines, which general rules would blame with a less exact remedy.
_GENERAL = ("compile-error", "compiler-flag", "link-too-large", "cudnn-init")

KNOWN_RULES = tuple(
    Rule(kind, row.problem, row.advice, signs(*phrases), explains=_GENERAL)
    for row in ROWS.values()
    for kind, phrases in row.signs.items()
)
