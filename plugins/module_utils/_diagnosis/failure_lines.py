"""The lines that show a failure of any kind, and the lines that only look like one."""

from __future__ import annotations

from .rules import Match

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
    "rendezvous is aborting with status: out_of_range",
    "startabort ... end of sequence",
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
_EXCEPTION = (
    r"(?:^|^\s{0,8}\S{0,40}[:\]Z)E] {0,8}|\.py:\d{1,6}\] )(?:[a-z_]\w{0,40}\.){0,8}"
    r"(?:[A-Z]\w{0,60}(?:Error|Exception)|KeyboardInterrupt|StopIteration)(?::(?!:)| ?\(|\s{0,8}$| {2,80}Traceback)"
)
_QUIET_LEVELS = (": w ... ]", ": i ... ]", "w#### ##:##", "i#### ##:##")
# A scheduler's epilogue or a shell's prompt often follows the error that ends a log.
_ENDING_LINES = 12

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
    # An exception is a failure even with no traceback, and whatever its text says.
    Match(("*error", "*exception", "keyboardinterrupt", "stopiteration"), shape=_EXCEPTION, last=_ENDING_LINES),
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
            "double free or corruption",
            "free(): invalid",
            "stack smashing detected",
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

# These words are too common to count in the middle of a log. At its end, they show that the work did not finish.
ENDINGS = (
    Match(
        (
            "[errno",
            "critical:",
            "assertion ... failed",
            "compilation terminated",
            "# error generated",
            "# errors generated",
            "abort trap",
            "mpi_abort",
            "non-zero exit",
            "killed by signal",
            "exited on signal",
            "terminating due to",
            "terminating with uncaught",
        ),
        unless=(*NO_GPU, *_QUIET_LEVELS, "retrying"),
        last=_ENDING_LINES,
    ),
    # TensorFlow and NCCL log these as warnings, and may follow them with a few lines of information.
    Match(("op_requires failed", "nccl warn"), unless=("out_of_range", "failed to open libibverbs"), last=6),
    # The name of an exception need not end in Error.
    Match((":",), shape=r"^(?:(?:[a-z_]\w{0,40}\.){1,8}[A-Z][a-z]\w{1,60}: |SystemExit: (?!0|None))", last=1),
    # A program that relays another's output may mark every line of it as information.
    Match(("traceback (most recent call last)",), last=_ENDING_LINES),
    Match(
        ("exit", "exited", "exitcode", "return code", "failed=", "unreachable=", "state"),
        unless=_QUIET_LEVELS,
        shape=r"(?i)\b(?:exit(?:ed)?|return)(?: with)?(?: exit| error)?[ _]?(?:code|status)[:= ]{1,3}-?[1-9]"
        r"|\b(?:failed|unreachable)=[1-9]|\bstate ?[:=] ?(?:failed|timeout|out_of_memory|node_fail|cancelled)",
        last=_ENDING_LINES,
    ),
    Match(
        (
            *("error", "errors", "fatal", "exception", "failed", "failure", "aborted", "aborting", "abort"),
            *("terminated", "killed", "crashed", "died", "interrupted", "timed out", "denied", "refused"),
            *("cannot", "could not", "unable to", "not found", "no such", "not permitted", "not supported"),
            *("invalid", "undefined", "unrecognized", "unsupported", "has no attribute", "no module named"),
        ),
        unless=(
            *NO_GPU,
            *_QUIET_LEVELS,
            *("could not load dynamic library", "from ld_preload", "retrying", "failed=", "warn", "info"),
            *("no error", "no errors", "without error", "without errors", " 0 failed", " 0 errors", "failed: 0"),
            *(
                "errors: 0",
                "errors=0",
                "] compiling",
                "ignored.",
                "in member function",
                "in function",
                "in file included from",
            ),
        ),
        # The word must stand alone, unlike in error.cc, and must not be the name of a figure, as in "test error: 0.1".
        shape=r"(?i)(?<![\w/.=-])(?:(?:error|failure)s?(?! {0,8}(?:\w{1,12} {0,8})?[:=]? {0,8}[-+]?\d{0,9}(?:\.\d|\d%))"
        r"|fatal|exception|failed|abort(?:ed|ing)?|terminated|killed|crashed|died|interrupted|timed out|denied|refused"
        r"|cannot|could not|unable to|not found|no such|not permitted|not supported|invalid|undefined|unrecognized"
        r"|unsupported|has no attribute|no module named)(?![\w/-]|\.\w|::)",
        last=1,
    ),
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
