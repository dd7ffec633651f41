"""Says why a build or a run failed, from its log."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .._base.process import redact
from .build_rules import BUILD_RULES
from .cluster_rules import CLUSTER_RULES
from .fetch_rules import FETCH_RULES
from .known_rules import KNOWN_RULES
from .reader import Block, blocks
from .rules import ERRORS, LESSER_ERRORS, SUCCESS, Match, Role, Rule
from .run_rules import RUN_RULES
from .search import Index, Line, accepts, sign

RULES = (*CLUSTER_RULES, *KNOWN_RULES, *FETCH_RULES, *BUILD_RULES, *RUN_RULES)
SHOWN_CHARACTERS = 400

_MATCHES = tuple(
    dict.fromkeys(
        [*ERRORS, *LESSER_ERRORS, *(match for rule in RULES for match in (*rule.matches, rule.needs) if match)]
    )
)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
# Bazel quotes a proxy address that lacks its scheme, which `redact` does not take for a URL.
_BARE_PASSWORD = re.compile(r"(?<![^\s='\"])[\w.%\\-]{1,64}:(?!//)\S{1,256}@(?=\w)")


@dataclass(frozen=True)
class Finding:
    kind: str
    cause: str
    remedy: str
    line: str
    number: int


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Finding, ...]  # the root cause first, and one for each kind
    first_error: str


def diagnose(path: Path, offset: int = 0) -> Diagnosis:
    """Reads the log once, from byte `offset` on. `-` is standard input."""
    seen = _scan(blocks(path, offset))
    findings = [Finding(rule.kind, rule.cause, rule.remedy, _shown(line), line.number) for rule, line in _blamed(seen)]
    return Diagnosis(tuple(findings), _first_error(seen) or (findings[0].line if findings else ""))


def as_text(diagnosis: Diagnosis) -> str:
    if not diagnosis.findings:
        if not diagnosis.first_error:
            return "No failure found in this log."
        return f"No known cause matches this log. Its first error is:\n  {diagnosis.first_error}"
    parts = [
        f"{finding.kind}: {finding.cause}\n  Line {finding.number}: {finding.line}\n  Remedy: {finding.remedy}"
        for finding in diagnosis.findings
    ]
    if diagnosis.first_error not in ("", *(finding.line for finding in diagnosis.findings)):
        parts.append(f"The log's first error is:\n  {diagnosis.first_error}")
    return "\n\n".join(parts)


def _scan(log: Iterable[Block]) -> dict[Match, Line]:
    """The first line of each match since the last successful build."""
    lines: dict[Match, list[Line]] = {match: [] for match in _MATCHES}
    last = None
    for block in log:
        index = Index(block)
        start = index.after_last(SUCCESS)
        for match, found in lines.items():
            if start:
                found.clear()
            if len(found) < match.times and not match.last:
                # Ansible prints each line twice, in stdout and in stdout_lines.
                found[:] = dict.fromkeys([*found, *index.first_lines(match, start)])
        last = index.last_line() or last
    for match, found in lines.items():
        if match.last and last and accepts(match, last.text):
            found.append(last)
    return {match: found[0] for match, found in lines.items() if len(found) >= match.times}


def _blamed(seen: dict[Match, Line]) -> list[tuple[Rule, Line]]:
    found: list[tuple[Rule, Line]] = []
    for rule in RULES:
        if rule.needs is None or rule.needs in seen:
            lines = (seen[match] for match in rule.matches if match in seen)
            line = next((line for line in lines if not _taken(line, found)), None)
            if line:
                found.append((rule, line))
    consequences = {kind for rule, _ in found for kind in rule.explains}
    causes, symptoms, suspects, asides = (
        [(rule, line) for rule, line in found if rule.role is role and rule.kind not in consequences] for role in Role
    )
    by_kind: dict[str, tuple[Rule, Line]] = {}
    for rule, line in (sorted(causes, key=lambda pair: pair[1].number) or symptoms[:1] or suspects) + asides:
        by_kind.setdefault(rule.kind, (rule, line))
    return list(by_kind.values())


def _taken(line: Line, earlier: list[tuple[Rule, Line]]) -> bool:
    return any(accepts(match, line.text) for rule, _ in earlier if rule.role is Role.CAUSE for match in rule.matches)


def _first_error(seen: dict[Match, Line]) -> str:
    for matches in (ERRORS, LESSER_ERRORS):
        lines = [seen[match] for match in matches if match in seen]
        if lines:
            return _shown(min(lines, key=lambda line: line.number))
    return ""


def _shown(line: Line) -> str:
    """The line without its secrets. Of a long one, the start and the part that matched."""
    text = line.text.strip()
    if text.endswith(":") and not line.sign.startswith("traceback"):  # the reason is on the next line
        text = f"{text} {line.following}"
    # `redact` is slow on a huge line, and blind to half a URL: so cut widely and between words, redact, and cut again.
    text = _around(text, line.sign, 16 * SHOWN_CHARACTERS, between_words=True)
    text = _BARE_PASSWORD.sub("***@", redact(_UNPRINTABLE.sub(" ", text)))
    return _around(text, line.sign, SHOWN_CHARACTERS, between_words=False).strip()


def _around(text: str, phrase: str, width: int, between_words: bool) -> str:
    if len(text) <= width:
        return text
    end = min(len(text), (sign(phrase).end(text.lower()) if phrase else 0) + width // 4)
    head, tail = (text[: width - 4], "") if end <= width - 4 else (text[: width // 3], text[end - width // 2 : end])
    if between_words:
        head = head.rpartition(" ")[0]
        tail = tail.partition(" ")[2] if end == len(text) else tail.partition(" ")[2].rpartition(" ")[0]
    return f"{head} ... {tail}".rstrip() + (" ..." if tail and end < len(text) else "")
