"""What a rule is. The rules themselves are in the `*_rules` modules.

A *sign* is a phrase to find in one line, in lower case. It matches whole words, in any case. ` ... ` stands for any
text, `#` for a digit, and a leading `*` lets the first word be the end of a longer one. Signs hold no quote marks,
since those differ between compilers and locales.
"""

from __future__ import annotations

import enum
from dataclasses import dataclass


class Role(enum.Enum):
    CAUSE = "stops the work"
    SYMPTOM = "has many causes, so it is reported only if no cause was found"
    SUSPECT = "is usually harmless, so it is reported only if there is not even a symptom"
    ASIDE = "is wrong but explains no failure, so it is reported last"


@dataclass(frozen=True)
class Match:
    """Describes the lines that count."""

    # The line has one of these signs.
    signs: tuple[str, ...]
    # The line has none of these signs.
    unless: tuple[str, ...] = ()
    # The line matches this regular expression, whose repeats must be bounded. The text of a group (?P<name>...)
    # replaces {name} in the rule's cause and remedy.
    shape: str = ""
    # Lines that are marked as a warning or a note count too.
    warnings: bool = False
    # Every line counts, even an echoed command or a harmless line. This is for facts about a run, not for failures.
    any_line: bool = False
    # The log must have this many such lines.
    times: int = 1
    # This many such lines are kept, if that is more than `times`.
    keep: int = 1
    # If this is not 0, only that many lines at the end of the log are looked at.
    last: int = 0


@dataclass(frozen=True)
class Followed:
    """What to advise if the log shows that a rule's remedy is applied already."""

    remedy: str
    # A line that shows it.
    evidence: Match | None = None
    # Or the Bazel options that show it, if the build was given all of them.
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rule:
    """If two rules match one line, only the earlier rule is reported for it."""

    kind: str
    cause: str
    remedy: str
    # Any of these will do. The line that is shown belongs to the first match that is found.
    matches: tuple[Match, ...]
    role: Role = Role.CAUSE
    # The rule applies only if this is somewhere in the log too.
    needs: Match | None = None
    # The rule does not apply if this is anywhere in the log.
    ruled_out_by: Match | None = None
    # The rule does not apply if the log shows another compiler than this one (Clang or GCC), or a newer Clang.
    compiler: str = ""
    newest_clang: int | None = None
    # These kinds follow from this one, and are not reported beside it.
    explains: tuple[str, ...] = ()
    # The first of these that the log shows replaces the remedy.
    followed: tuple[Followed, ...] = ()

    def all_matches(self) -> list[Match]:
        evidence = [followed.evidence for followed in self.followed]
        return [match for match in (*self.matches, self.needs, self.ruled_out_by, *evidence) if match]


def signs(*phrases: str) -> tuple[Match, ...]:
    return (Match(phrases),)


def mention(*phrases: str) -> Match:
    """Any line with one of these phrases, as a fact about the run."""
    return Match(phrases, any_line=True)


def variable_set(name: str, value: str = r"\S") -> Match:
    """A line that sets or lists an environment variable. Many messages only advise setting it, and do not count."""
    start = r"(?:^|[$+] |\bexport |\benv |^[\s\d:.TZ-]{1,40} )\s{0,8}(?:\w{1,60}=\S{0,400} ){0,8}"
    return Match((f"{name.lower()}=",), shape=rf"{start}{name}=[\"']?(?:{value})", any_line=True)
