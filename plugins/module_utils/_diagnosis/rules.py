"""What a rule is, and the lines that no rule may blame. The rules themselves are in the `*_rules` modules.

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
    """Which lines count."""

    signs: tuple[str, ...]  # one of these is in the line,
    unless: tuple[str, ...] = ()  # none of these is,
    shape: str = ""  # and this regular expression, whose repeats must be bounded, is found in it
    warnings: bool = False  # lines marked as a warning or a note count too
    times: int = 1  # so many lines are needed
    last: bool = False  # only the log's last line counts


@dataclass(frozen=True)
class Rule:
    """Of two rules that match one line, the earlier takes it."""

    kind: str
    cause: str
    remedy: str
    matches: tuple[Match, ...]  # any will do; the line shown is that of the first which is found
    role: Role = Role.CAUSE
    needs: Match | None = None  # this must be somewhere in the log too
    explains: tuple[str, ...] = ()  # kinds that follow from this one, and are not reported beside it


def signs(*phrases: str) -> tuple[Match, ...]:
    return (Match(phrases),)


SUCCESS = "build completed successfully"

HARMLESS = (
    "unable to register ... factory",
    "computation placer already registered",
    "tf-trt warning",
    "could not load dynamic library ... libnvinfer",
    "cannot dlopen some tensorrt libraries",
    "numa node read from sysfs",
    "could not open file to read numa node",
    "your cpu supports instructions",
    "tensorflow binary is optimized",
    "onednn custom operations are on",
    "warning: download from",
    "gencode version ... exactly one major version older",
    "configs were expanded more than once",
    "could not find cuda drivers on your machine",
    "google authentication bearer token",
    "the transmission ... of request ... has been stuck",
    "this is not a failure",
    "error in predictcost()",
    "is taking a while",
    "the operation took",
    "very slow compile",
    "layout failed: invalid",
    "failed - retrying:",
    "dependency resolver does not currently take into account",
)

# Normal on a node without a GPU, although logged as errors. Rules may still build on them.
NO_GPU = (
    "cuinit ... cuda_error_no_device",
    "cuinit ... unknown error (303)",
    "cuinit ... unknown error (34)",
    "cuinit ... unknown error (-1)",
    "no cuda-capable device is detected",
    "kernel driver does not appear to be running",
)

_LABELLED = (
    r"(?<![\w/.-])(?i:error|fatal|panic)(?: {0,8}:(?!:)(?! {0,8}[-+]?[\d.]{1,20}(?:e-?\d{1,3})?(?:[%,\s]|$))|\])"
    r"|[A-Za-z](?:Error|Exception):(?!:)"
    r"|\bError in \w{1,40}:|\bException(?::| in thread)|(?<![\w(])ERROR[ !]"
)
_QUIET_LEVELS = (": w ... ]", ": i ... ]", "w#### ##:##", "i#### ##:##")

ERRORS = (
    Match(
        (
            "*error:",
            "*exception:",
            "exception in thread",
            "error in",
            "error]",
            "error!",
            "error -",
            "error   :",
            "fatal:",
            "fatal   :",
            "panic:",
        ),
        unless=(*NO_GPU, *_QUIET_LEVELS, "failed! =>"),
        shape=_LABELLED,
    ),
    Match(
        (
            "#: f ... ]",
            "f#### ##:##",
            "check failed:",
            "undefined reference to",
            "terminate called",
            "error while loading shared libraries",
            ": command not found",
            "(core dumped)",
            "segmentation fault",
            "bus error",
        ),
        unless=_QUIET_LEVELS,
    ),
)

# These show that something failed but seldom what, so they stand in only where there is none of the above.
LESSER_ERRORS = (
    Match(("#: e ... ]", "e#### ##:##"), unless=NO_GPU),
    Match(
        (
            "failed! =>",
            "failed: [",
            "build did not complete successfully",
            "failed to build",
            "make: ***",
            "]: *** ... error",
            "traceback (most recent call last)",
            ": permission denied",
            "returned a non-zero code",
            "exited with exit code",
        ),
        unless=_QUIET_LEVELS,
    ),
    Match(("failed",), shape=r"(?:^|\s)FAILED(?::| \(| \S{1,200}::)"),
)

# For `needs`: the log shows that the work did not finish.
FAILED = Match(
    (
        "build did not complete successfully",
        "failed to build",
        "traceback (most recent call last)",
        "error:",
        "fatal:",
        "(core dumped)",
    ),
    unless=(*NO_GPU, *_QUIET_LEVELS, "#: e ... ]", "e#### ##:##", "from ld_preload", "_error:"),
)
