"""Failures while Bazel compiles, links and packs."""

from __future__ import annotations

from .rules import FAILED, Match, Role, Rule, signs

_UNKNOWN_FLAG = (
    "unrecognized command-line option",
    "unrecognized command line option",
    "error: unknown argument",
    "error: unsupported option",
)
_SOURCE_PLACE = (
    r"\.(?:[ch](?:c|pp|xx|h|u|uh)?|inc|inl|def|tcc|td|[sS])(?::\d{1,7}(?::\d{1,5})?|\(\d{1,7}\)): "
    r"(?:fatal |catastrophic )?[eE]rror\b|[\w>]:\d{1,7}:\d{1,5}: (?:fatal )?error: "
)
_NEW_GLIBCXX = ("glibcxx_ ... not found", "cxxabi_ ... not found")
_COMPILE_ERROR = (
    "compile-error",
    "The compiler or the linker rejected the code.",
    "Use the compiler that this release was tested with (tensorflow_compiler), and suspect any patch, extra flag or "
    "system library. A fix can go in tensorflow_patches.",
)
_TOOL_MISSING = (
    "tool-missing",
    "A program that the build runs is not on its PATH.",
    "Install the program named (tensorflow_system_packages). Bazel's actions do not see the shell's PATH.",
)

BUILD_RULES = (
    Rule(
        "compiler-oom",
        "The compiler or the linker ran out of memory.",
        "Lower tensorflow_bazel_jobs (Bazel's --jobs), or give the build more memory. Keep the build folder, so "
        "that it goes on from here.",
        (
            Match(
                (
                    "killed signal terminated program",
                    "internal compiler error: killed",
                    "internal error: killed (program",
                    "unable to execute command: killed",
                    "ld terminated with signal 9",
                    "died due to signal 9",
                    "nvcc ... died with status 0x9",
                    "command failed due to signal 9",
                    "command failed with exit code 137",
                    "virtual memory exhausted",
                    "out of memory allocating",
                    "llvm error: out of memory",
                    "catastrophic error: out of memory",
                    "ptxas ... memory allocation failure",
                    *(f"{linker}: ... memory exhausted" for linker in ("ld", "ld.bfd", "ld.gold", "as")),
                    "gold: ... out of memory",
                    "gold: ... cannot allocate memory",
                ),
            ),
            Match(("failed: (killed)", "failed (killed)", "failed ... (exit 137)", "failed ... (signal 9)")),
        ),
        # A compiler that dies in mid-line leaves the assembler half an instruction.
        explains=("job-oom", "host-oom", "compiler-bug", "assembler-too-old", "bazel-server-killed"),
    ),
    Rule(
        "too-many-threads",
        "Bazel could not start a thread or a process, probably because of the user's process limit.",
        "Lower tensorflow_bazel_jobs (Bazel's --jobs), or raise `ulimit -u`.",
        signs(
            "unable to create new native thread",
            "unable to create native thread",
            "vfork: resource temporarily unavailable",
            "posix_spawn ... resource temporarily unavailable",
        ),
        explains=("bazel-jvm-oom", "bazel-server-killed"),
    ),
    Rule(
        "bazel-jvm-oom",
        "Bazel's own Java heap is too small.",
        "Give Bazel a larger heap with the startup option --host_jvm_args=-Xmx4g, or more.",
        signs("java.lang.outofmemoryerror", "bazel ran out of memory", "gc overhead limit exceeded"),
        explains=("bazel-server-killed",),
    ),
    Rule(
        "bazel-server-killed",
        "Bazel's server was ended from outside, nearly always for lack of memory. It is not a network fault.",
        "Lower tensorflow_bazel_jobs and tensorflow_bazel_memory (Bazel's --jobs and its memory) to fit the job's "
        "limit, or ask for more memory.",
        signs("server terminated abruptly", "insufficient memory for the java runtime environment"),
        explains=("job-oom",),
    ),
    Rule(
        "cuda-host-compiler",
        "This CUDA does not work with so new a host compiler.",
        "Choose an older tensorflow_compiler, or a newer tensorflow_cuda_version.",
        signs("unsupported gnu version", "unsupported clang version"),
        explains=("compile-error",),
    ),
    Rule(
        "cuda-capability",
        "The CUDA compiler does not know one of the compute capabilities.",
        "Take it out of tensorflow_cuda_capabilities, or choose a CUDA and a compiler that support it.",
        signs(
            "unsupported gpu architecture",
            "unsupported cuda gpu architecture",
            "gpu arch ... is supported by cuda versions between",
        ),
    ),
    Rule(
        "compiler-too-old",
        "The compiler is too old for an instruction set, a CPU or a C++ standard that the build uses.",
        "Choose a newer tensorflow_compiler. If the flag is XNNPACK's, --define=xnn_enable_ISA=false in "
        "tensorflow_bazel_flags leaves those kernels out.",
        (
            Match(_UNKNOWN_FLAG, shape=r"(?i)(?:option|argument):? \W{0,3}-(?:m|std=)"),
            Match(
                (
                    "error: bad value ... -march",
                    "error: bad value ... -mtune",
                    "error: unknown value ... -march",
                    "error: unknown value ... -mcpu",
                    "invalid feature modifier",
                    "unknown target cpu",
                    "error: invalid value ... -std=",
                    "does not support ... -march=",
                    "unsupported argument ... -march=",
                    "++ versions less than c++",
                )
            ),
        ),
        explains=("compile-error",),
    ),
    Rule(
        "compiler-flag",
        "The compiler does not know a flag: it is misspelt, or meant for another compiler.",
        "Check tensorflow_compiler_flags, and that no --config meant for Clang is used with GCC, or the reverse.",
        (Match(_UNKNOWN_FLAG, shape=r"error: "),),
    ),
    Rule(
        "compiler-bug",
        "The compiler crashed, or wrote an invalid instruction.",
        "Choose another tensorflow_compiler, or a lower tensorflow_march.",
        signs(
            "error: unsupported masking for",
            "internal compiler error",
            "frontend command failed due to signal",
            "frontend command failed with exit code 139",
            "error in backend:",
            "unable to execute command: segmentation fault",
            "died due to signal 11",
            "ld terminated with signal 11",
        ),
    ),
    Rule(
        "assembler-too-old",
        "The assembler (binutils) is too old for instructions that the compiler writes.",
        "Use a compiler that brings newer binutils, or Clang (tensorflow_compiler). For XNNPACK's kernels, "
        "--define=xnn_enable_ISA=false in tensorflow_bazel_flags leaves them out.",
        (
            Match(
                (
                    "error: unsupported instruction",
                    "error: no such instruction",
                    "error: selected processor does not support",
                    "error: unknown architectural extension",
                    "error: unknown mnemonic",
                    "error: invalid character ... in mnemonic",
                    "as: unrecognized option",
                )
            ),
        ),
        explains=("compile-error",),
    ),
    Rule(
        "clang-too-new",
        "This Clang is newer than the bundled code, and turns a new warning about it into an error.",
        "Turn off the warning named in brackets, for host tools too: --copt=-Wno-NAME and --host_copt=-Wno-NAME in "
        "tensorflow_bazel_flags. Or choose an older tensorflow_compiler.",
        signs(
            "error: defining a type within ... offsetof",
            "error: ... wdeprecated-non-prototype",
            "error: ... wenum-constexpr-conversion",
        ),
    ),
    Rule(
        "undeclared-inclusion",
        "The compiler read headers that Bazel does not expect. If they are its own, it was moved or symlinked.",
        "Give the compiler's resolved path (tensorflow_compiler), and start from an empty build folder.",
        signs("undeclared inclusion(s) in rule", "absolute path inclusion(s) found in rule"),
    ),
    Rule(
        "libstdcxx-build",
        "A tool made by the build loaded the system's C++ runtime, which is older than the compiler's.",
        "Put the compiler's library folder in the rpath (--linkopt and --host_linkopt=-Wl,-rpath,FOLDER), or link "
        "libstdc++ statically. Exporting LD_LIBRARY_PATH does not reach Bazel's actions.",
        (Match(_NEW_GLIBCXX, shape=r"bazel|protoc|execroot|tblgen|process-wrapper|linux-sandbox|build-runfiles"),),
    ),
    Rule(
        "libcuda-missing",
        "A program needs the NVIDIA driver's library, which this node lacks.",
        "Use a GPU node. For a build only, the toolkit's lib64/stubs can stand in, linked as libcuda.so.1.",
        signs("while loading shared libraries: libcuda.so", "importerror: libcuda.so", "ld: cannot find -lcuda"),
    ),
    Rule(
        "python-headers",
        "Python's C headers are not installed.",
        "Install python3-dev or python3-devel for that Python (tensorflow_system_packages).",
        signs("error: python.h: no such file", "error: ... python.h ... file not found"),
    ),
    Rule(
        *_TOOL_MISSING,
        signs(
            "env: ... python ... no such file or directory",
            "cannot execute ... cc1plus",
            "error trying to exec ... execvp",
            "cannot find gcc or cc",
            "invalid linker name in argument",
            "collect2: fatal error: cannot find",
        ),
    ),
    # Scripts often try a program that they can do without, so this counts only where nothing else explains a failure.
    Rule(*_TOOL_MISSING, signs(": command not found"), Role.SYMPTOM, needs=FAILED),
    Rule(
        "link-too-large",
        "The library is too large for its relocations, usually through debug information or many GPU targets.",
        "Build without -g, and for fewer tensorflow_cuda_capabilities.",
        signs("relocation truncated to fit", "error: ... relocation r_ ... out of range", "relocation overflow"),
        explains=("compile-error",),
    ),
    # An error at a place in the source stands by itself, even if another compile was killed beside it.
    Rule(*_COMPILE_ERROR, (Match(("error:", "): error"), unless=("{standard input}",), shape=_SOURCE_PLACE),)),
    Rule(
        *_COMPILE_ERROR,
        (
            Match(
                (
                    "undefined reference to",
                    "multiple definition of",
                    *(f"{linker}: cannot find" for linker in ("ld", "ld.bfd")),
                    *(f"{linker}: error:" for linker in ("ld", "ld.bfd", "ld.gold", "lld", "mold")),
                    "ld.gold: fatal error:",
                    "recompile with -fpic",
                    "dso missing from command line",
                )
            ),
            Match(
                ("error:", "error   :", "fatal   :"),
                shape=r"(?:\b(?:gcc|g\+\+|c\+\+|cc|cc1|cc1plus|clang|clang\+\+|collect2)(?:-[\d.]{1,8})?|"
                r"\{standard input\}:\d{1,9}|<command.line>): (?:fatal )?[eE]rror: |"
                r"\b(?:nvcc|ptxas|nvlink) (?:fatal|error) ",
            ),
        ),
        role=Role.SYMPTOM,
    ),
    Rule(
        "output-on-nfs",
        "The build failed with Bazel's output on NFS. Nothing else in the log explains it, so that may be why.",
        "Read the first error. Set tensorflow_build_dir (Bazel's --output_user_root) to a folder on a local disk.",
        (Match(("output base ... is on nfs",), warnings=True),),
        role=Role.SUSPECT,
        needs=FAILED,
    ),
)
