"""Text for people."""

from __future__ import annotations

from collections.abc import Sequence


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns, without those that are empty in every row."""
    columns = [column for column in zip(header, *rows) if set(column[1:]) != {"-"}]
    padded = ([cell.ljust(max(map(len, column))) for cell in column] for column in columns)
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded))
