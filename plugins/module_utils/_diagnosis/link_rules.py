"""Errors of the linker that have a known cause."""

from __future__ import annotations

from .rules import Followed, Match, Rule, signs

_GENERAL = ("compile-error",)
_UNDEFINED = ("undefined reference to", "error: undefined symbol:")

LINK_RULES = (
    Rule(
        "abseil-mismatch",
        "Parts of the link were compiled against different copies of Abseil, or with different C++ standards.",
        "Take Abseil, gRPC and protobuf all from the system (tensorflow_system_libs, TF_SYSTEM_LIBS), or none of "
        "them. Code of your own needs TensorFlow's Abseil headers, -std=c++17, and the flags from tf.sysconfig.",
        (Match(("undefined reference to ... absl", "error: undefined symbol: ... absl"), shape=r"absl::lts_"),),
        explains=_GENERAL,
    ),
    Rule(
        "linker-too-old",
        "The linker does not support an option or an object format that the build uses, or it crashed.",
        "Install lld and link with it: --linkopt=-fuse-ld=lld and --host_linkopt=-fuse-ld=lld in "
        "tensorflow_bazel_flags. Or use a compiler that brings newer binutils (tensorflow_compiler).",
        signs(
            *(f"{linker}: unrecognized option" for linker in ("ld", "ld.bfd")),
            "gold: ... unknown option",
            "gold: internal error",
            "gold: error: ... unsupported reloc",
            "ld: ... unknown type ... .relr.dyn",
        ),
        explains=_GENERAL,
        followed=(
            Followed(
                "The build asks for lld, but another linker ran. Install lld beside the compiler, and start from an "
                "empty build folder, so that Bazel detects it.",
                options=("--linkopt=-fuse-ld=lld", "--host_linkopt=-fuse-ld=lld"),
            ),
        ),
    ),
    Rule(
        "linker-refuses-file",
        "The linker cannot read one of its input files. The file is damaged, or another linker or CPU made it.",
        "If the build made that file, start from an empty build folder. Otherwise try another linker: "
        "--linkopt=-fuse-ld=gold or --linkopt=-fuse-ld=bfd in tensorflow_bazel_flags.",
        signs(
            "error: corrupt input file",
            "file not recognized: file",
            "error adding symbols: file",
            "lld: error: ... is incompatible with",
            "found local symbol ... in global part of symbol table",
        ),
        explains=_GENERAL,
    ),
    Rule(
        "sysroot",
        "The linker looks for {file} outside the compiler's sysroot. That is typical of a conda compiler that runs "
        "without conda's flags.",
        "Leave conda and use the distribution's compiler, or leave tensorflow_compiler unset. To keep this compiler, "
        "name its sysroot with --linkopt=--sysroot=FOLDER and --host_linkopt=--sysroot=FOLDER.",
        (
            Match(
                ("cannot open /lib", "cannot open /usr/lib", "cannot find /lib", "cannot find /usr/lib"),
                shape=r"\b(?:ld|lld|gold|bfd): .{0,20}cannot \w{4} "
                r"(?P<file>/(?:usr/)?lib(?:64)?/lib\w{1,30}\.(?:so|a))",
            ),
        ),
        explains=_GENERAL,
    ),
    Rule(
        "link-library-missing",
        "The linker does not find the start-up files of the C library or of GCC.",
        "Install the development packages of both (libc6-dev and g++, or glibc-devel and gcc-c++), through "
        "tensorflow_system_packages.",
        (
            Match(
                ("cannot find", "cannot open"),
                shape=r"cannot (?:find|open) S?crt(?:[1in]|begin\w?)\.o",
            ),
        ),
        explains=_GENERAL,
    ),
    Rule(
        "link-library-missing",
        "The linker does not find the library lib{library}.",
        "Install its development package (tensorflow_system_packages), or name its folder with -L or LIBRARY_PATH. "
        "The folder needs a file or link called exactly lib{library}.so.",
        (Match(("cannot find -", "unable to find library -"), shape=r"(?:find|library) -l(?P<library>[\w+.-]{1,60})"),),
        explains=_GENERAL,
    ),
    Rule(
        "cxx-abi",
        "Parts of the link were compiled for different C++ libraries, or for different ABIs of one.",
        "Compile and link everything with one compiler and one libstdc++. Code of your own needs the flags from "
        "tf.sysconfig.get_compile_flags(), which set _GLIBCXX_USE_CXX11_ABI. GCC 8 also needs -lstdc++fs.",
        (
            Match(
                _UNDEFINED,
                shape=r"@(?:GLIBCXX|CXXABI)_|(?:to|symbol:) \W?std::(?:__1::|filesystem::|__throw_|__cxx11::)",
            ),
        ),
        explains=_GENERAL,
    ),
    Rule(
        "not-position-independent",
        "A static library in the link was compiled without -fPIC, so it cannot be part of a shared library.",
        "Compile the library that the line names with -fPIC, or link its shared version. If it is one of "
        "tensorflow_system_libs, take it out of that list.",
        signs("recompile with -fpic"),
        explains=_GENERAL,
    ),
)
