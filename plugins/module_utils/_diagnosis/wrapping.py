"""Restores lines that another tool has wrapped or quoted. Every line keeps its number."""

from __future__ import annotations

import collections
import re
from collections.abc import Callable, Iterator

NARROWEST_SCREEN = 50
WIDEST_SCREEN = 250
USUAL_SCREEN = 80

_SPACK_ERROR = re.compile(rb"  >> \d{1,9}    ")
_SPACK_GUTTER = re.compile(rb"(?:  >> |     )\d{1,9} {4,12}")
# In the repr of a program's output, as EasyBuild and subprocess print it, a line of Bazel or Python follows a \n.
_ESCAPED_OUTPUT = re.compile(rb"\\n(?:ERROR: |FAILED: |INFO: |Traceback \(|  File \\?\")")
# The rich library draws a box around a traceback, and uv draws a bar beside a message.
_FRAME = re.compile("(?m)^ {0,8}│ ?| {0,250}│$".encode())


def without_python_escapes(text: bytes) -> bytes:
    if b"\\" not in text or not _ESCAPED_OUTPUT.search(text):
        return text
    lines = text.split(b"\n")
    return b"\n".join(line.replace(b"\\n", b"\r") if _ESCAPED_OUTPUT.search(line) else line for line in lines)


def without_spack_layout(text: bytes) -> bytes:
    """Spack quotes a build's lines behind their numbers, and cuts them at the edge of the screen, even in a word."""
    has_marked_line = b">" in text and b"  >> " in text and _SPACK_ERROR.search(text)
    if not has_marked_line and b" found in build log:" not in text:
        return text
    entries: list[list[bytes]] = []
    indent = b""
    for line in text.replace(b"\r\n", b"\n").split(b"\n"):
        gutter = _SPACK_GUTTER.match(line)
        if indent and line.startswith(indent):
            entries[-1].append(line[len(indent) :])
        elif gutter:
            indent = b" " * gutter.end()
            entries.append([line[gutter.end() :]])
        else:
            indent = b""
            entries.append([line])
    width = max((len(_characters(piece)) for pieces in entries for piece in pieces[:-1]), default=0)
    return b"".join(_joined_at(pieces, min(width, WIDEST_SCREEN)) for pieces in entries)[:-1]


def rejoined_versions(text: bytes) -> Iterator[bytes]:
    """What the text was if a terminal cut its lines, and what it was if a program wrapped them between words.

    Nothing marks such a line, so these are guesses. They may also join lines that never belonged together.
    """
    lines = _FRAME.sub(b"", text.replace(b"\r\n", b"\n")).split(b"\n")
    lengths = collections.Counter(len(_characters(line)) for line in lines)
    widths = [length for length, _ in lengths.most_common() if NARROWEST_SCREEN <= length <= WIDEST_SCREEN]
    if not widths:
        return
    for width in dict.fromkeys((max(widths), widths[0])):
        yield _cut_lines_joined(lines, width)
    yield _wrapped_lines_joined(lines, max(widths) if max(lengths) <= WIDEST_SCREEN else USUAL_SCREEN)


def _cut_lines_joined(lines: list[bytes], width: int) -> bytes:
    def continues(line: bytes, following: bytes) -> bool:
        # A line that was cut after a space has often lost that space.
        return width - 1 <= len(_characters(line)) <= width

    return b"".join(_joined_at(pieces, width) for pieces in _grouped(lines, continues))


def _wrapped_lines_joined(lines: list[bytes], width: int) -> bytes:
    def continues(line: bytes, following: bytes) -> bool:
        length = len(_characters(line))
        next_word = following.lstrip().partition(b" ")[0]
        return length <= width <= length + len(next_word)

    groups = _grouped(lines, continues)
    return b"".join(b" ".join([first, *map(bytes.strip, rest)]) + b"\n" * (1 + len(rest)) for first, *rest in groups)


def _grouped(lines: list[bytes], continues: Callable[[bytes, bytes], bool]) -> list[list[bytes]]:
    groups = [lines[:1]]
    for line, following in zip(lines, lines[1:]):
        if following.strip() and continues(line, following):
            groups[-1].append(following)
        else:
            groups.append([following])
    return groups


def _joined_at(pieces: list[bytes], width: int) -> bytes:
    """One line, with the spaces that were lost at each cut. Empty lines stand in for the pieces that moved up."""
    padded = [piece + b" " * (width - len(_characters(piece))) for piece in pieces[:-1]]
    return b"".join(padded) + pieces[-1] + b"\n" * len(pieces)


def _characters(line: bytes) -> str:
    return line.decode(errors="replace")
