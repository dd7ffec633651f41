"""Reads a log once, and keeps the few lines that rules ask about."""

from __future__ import annotations

import collections
import functools
from collections.abc import Iterable
from dataclasses import dataclass

from .failure_lines import SUCCESS
from .reader import Block
from .rules import Match
from .search import Index, Line, accepts, sign

TAIL_BYTES = 64 * 1024


@dataclass(frozen=True)
class Evidence:
    """What the log shows after its last successful build."""

    lines: dict[Match, list[Line]]  # A match that the log does not satisfy has no entry.
    tail: Block


class Scanner:
    def __init__(self, matches: Iterable[Match]) -> None:
        distinct = list(dict.fromkeys(matches))
        self._anywhere = [match for match in distinct if not match.last]
        self._at_end = [match for match in distinct if match.last]
        self._vocabulary = frozenset(
            word for match in self._anywhere for phrase in match.signs for word in sign(phrase).words
        )
        # Most blocks of a long log use the same few words of the vocabulary, so more rules cost no more time.
        self._candidates = functools.lru_cache(maxsize=16)(self._possible_with)

    def scan(self, log: Iterable[Block]) -> Evidence:
        lines: dict[Match, list[Line]] = collections.defaultdict(list)
        tail = Block(b"", 1, b"")
        for block in log:
            index = Index(block)
            start = index.after_last(SUCCESS)
            if start:
                lines.clear()
            for match, phrases in self._candidates(self._vocabulary.intersection(index.words)):
                wanted = max(match.times, match.keep)
                if len(lines[match]) < wanted:
                    # Ansible prints each line twice, in stdout and in stdout_lines.
                    distinct = dict.fromkeys([*lines[match], *index.first_lines(match, phrases, start)])
                    lines[match] = list(distinct)[:wanted]
            tail = _new_tail(tail, block, start)
        ending = Index(tail).last_lines(max((match.last for match in self._at_end), default=0))
        for match in self._at_end:
            lines[match] = [line for line in ending[-match.last :] if accepts(match, line.text)]
        return Evidence({match: found for match, found in lines.items() if len(found) >= match.times}, tail)

    def _possible_with(self, words: frozenset[bytes]) -> list[tuple[Match, tuple[str, ...]]]:
        """The matches, and their signs, that a text with only these words can satisfy."""
        possible = []
        for match in self._anywhere:
            phrases = tuple(phrase for phrase in match.signs if sign(phrase).words <= words)
            if phrases:
                possible.append((match, phrases))
        return possible


def _new_tail(tail: Block, block: Block, start: int) -> Block:
    """The end of the log, once `block` is read. A `start` above 0 is the end of a successful build in that block."""
    text = block.text
    number = block.number
    if not start and not text.strip():
        return tail
    if not start and len(text) < TAIL_BYTES and tail.text:
        text = tail.text + text
        number = block.number - tail.text.count(b"\n")
    if len(text) - start > TAIL_BYTES:
        # Begin at a line or a word, lest the end of a password be shown without the URL that marks it as one.
        earliest = len(text) - TAIL_BYTES
        start = text.find(b"\n", earliest, -1) + 1 or text.find(b" ", earliest) + 1 or len(text)
    return Block(text[start:], number + text.count(b"\n", 0, start), b"")
