"""Says why a build or a run failed, from its log."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from .bazel_rules import BAZEL_RULES
from .build_rules import BUILD_RULES
from .clues import CLUE_MATCHES, Clues, read_clues
from .cluster_rules import CLUSTER_RULES
from .compile_advice import explain_compile_error
from .compile_rules import COMPILE_RULES, UNKNOWN_COMPILE_ERROR
from .distributed_rules import DISTRIBUTED_RULES
from .evidence import Evidence, Scanner
from .excerpt import excerpt
from .failure_lines import ENDINGS, ERRORS, LESSER_ERRORS
from .fetch_rules import FETCH_RULES
from .gpu_rules import GPU_RULES
from .keras_rules import KERAS_RULES
from .known_rules import KNOWN_RULES
from .package_rules import PACKAGE_RULES
from .reader import Block, blocks
from .rules import Followed, Match, Role, Rule
from .run_rules import RUN_RULES
from .search import Line, accepts
from .wrapping import rejoined_versions

RULES = (
    *CLUSTER_RULES,
    *KNOWN_RULES,
    *DISTRIBUTED_RULES,
    *FETCH_RULES,
    *BAZEL_RULES,
    *BUILD_RULES,
    *COMPILE_RULES,
    *GPU_RULES,
    *KERAS_RULES,
    *RUN_RULES,
    *PACKAGE_RULES,
)


@dataclass(frozen=True)
class Finding:
    kind: str
    cause: str
    remedy: str
    line: str
    number: int


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Finding, ...]  # The root cause comes first, and each kind comes once.
    first_error: str


@dataclass(frozen=True)
class _Hit:
    """A rule that applies to the log, and the line that shows it."""

    rule: Rule
    match: Match
    line: Line


def diagnose(path: Path, offset: int = 0) -> Diagnosis:
    """Reads the log once, from byte `offset` on. `-` is standard input."""
    evidence = _scanner().scan(blocks(path, offset))
    first_error = _first_error(evidence)
    if first_error:
        evidence = _with_wrapped_lines(evidence)
    clues = read_clues(evidence)
    findings = tuple(_finding(hit, evidence, clues) for hit in _blamed(evidence))
    return Diagnosis(findings, first_error or (findings[0].line if findings else ""))


def as_text(diagnosis: Diagnosis) -> str:
    if not diagnosis.findings:
        if not diagnosis.first_error:
            return "No failure found in this log."
        return f"No known cause matches this log. Its first error is:\n  {diagnosis.first_error}"
    parts = [
        f"{finding.kind}: {finding.cause}\n  Line {finding.number}: {finding.line}\n  Remedy: {finding.remedy}"
        for finding in diagnosis.findings
    ]
    # A finding's line may be the first error with its wrapped parts joined.
    if not any(finding.line.startswith(diagnosis.first_error) for finding in diagnosis.findings):
        parts.append(f"The log's first error is:\n  {diagnosis.first_error}")
    return "\n\n".join(parts)


@functools.cache
def _scanner() -> Scanner:
    rule_matches = [match for rule in RULES for match in rule.all_matches()]
    return Scanner([*ERRORS, *LESSER_ERRORS, *ENDINGS, *CLUE_MATCHES, *rule_matches])


def _with_wrapped_lines(evidence: Evidence) -> Evidence:
    """If no exact cause was found, looks for one in the end of the log with its wrapped lines joined."""
    if _has_exact_cause(evidence):
        return evidence
    for text in rejoined_versions(evidence.tail.text):
        rejoined = _scanner().scan([Block(text, evidence.tail.number, b"")])
        both = Evidence({**evidence.lines, **rejoined.lines}, evidence.tail)
        if _has_exact_cause(both):
            return both
    return evidence


def _has_exact_cause(evidence: Evidence) -> bool:
    return any(hit.rule.role is Role.CAUSE and hit.rule.kind != UNKNOWN_COMPILE_ERROR for hit in _blamed(evidence))


def _blamed(evidence: Evidence) -> list[_Hit]:
    hits = _hits(evidence)
    consequences = {kind for hit in hits for kind in hit.rule.explains if kind != hit.rule.kind}
    by_role: dict[Role, list[_Hit]] = {role: [] for role in Role}
    for hit in hits:
        if hit.rule.kind not in consequences:
            by_role[hit.rule.role].append(hit)
    causes = sorted(by_role[Role.CAUSE], key=lambda hit: hit.line.number)
    explanation = causes or by_role[Role.SYMPTOM][:1] or by_role[Role.SUSPECT]
    by_kind: dict[str, _Hit] = {}
    for hit in explanation + by_role[Role.ASIDE]:
        by_kind.setdefault(hit.rule.kind, hit)
    return list(by_kind.values())


def _hits(evidence: Evidence) -> list[_Hit]:
    hits: list[_Hit] = []
    clues = read_clues(evidence)
    for rule in RULES:
        if not _can_apply(rule, evidence, clues):
            continue
        for match in rule.matches:
            if match in evidence.lines and not _explained(evidence.lines[match][0], hits):
                hits.append(_Hit(rule, match, evidence.lines[match][0]))
                break
    return hits


def _can_apply(rule: Rule, evidence: Evidence, clues: Clues) -> bool:
    if rule.needs and rule.needs not in evidence.lines:
        return False
    if rule.compiler and clues.compiler and rule.compiler != clues.compiler:
        return False
    if rule.newest_clang and clues.clang_version and int(clues.clang_version) > rule.newest_clang:
        return False
    return rule.ruled_out_by not in evidence.lines


def _explained(line: Line, earlier: list[_Hit]) -> bool:
    causes = [hit.rule for hit in earlier if hit.rule.role is Role.CAUSE]
    return any(accepts(match, line.text) for rule in causes for match in rule.matches)


def _finding(hit: _Hit, evidence: Evidence, clues: Clues) -> Finding:
    shown = excerpt(hit.line)
    if hit.rule.kind == UNKNOWN_COMPILE_ERROR:
        cause, remedy = explain_compile_error(shown, clues)
        return Finding(hit.rule.kind, cause, remedy, shown, hit.line.number)
    shape = re.search(hit.match.shape, hit.line.text)
    names = shape.groupdict("") if shape else {}
    applied = [followed for followed in hit.rule.followed if _is_shown(followed, names, evidence, clues)]
    remedy = applied[0].remedy if applied else hit.rule.remedy
    return Finding(hit.rule.kind, _filled(hit.rule.cause, names), _filled(remedy, names), shown, hit.line.number)


def _is_shown(followed: Followed, names: dict[str, str], evidence: Evidence, clues: Clues) -> bool:
    if followed.evidence:
        return followed.evidence in evidence.lines
    return all(_filled(option, names) in clues.options for option in followed.options)


def _filled(template: str, names: dict[str, str]) -> str:
    for name, text in names.items():
        template = template.replace(f"{{{name}}}", text)
    return template


def _first_error(evidence: Evidence) -> str:
    for matches in (ERRORS, LESSER_ERRORS, ENDINGS):
        lines = [evidence.lines[match][0] for match in matches if match in evidence.lines]
        if lines:
            return excerpt(min(lines, key=lambda line: line.number))
    return ""
