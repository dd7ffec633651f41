"""Chooses a builder's compiler and Bazel."""

from __future__ import annotations

from pathlib import Path

from ...module_utils._base.errors import Failure
from ...module_utils._base.layout import Prefix
from ...module_utils._base.versions import Range, major, numbers
from ...module_utils._provision import toolchain
from ...module_utils._provision.bazel import best
from ...module_utils._provision.compilers import CONDA_VERSIONS, Compiler
from ...module_utils._source.tree import Tree
from .compatibility import Limits
from .model import Node, Wish

_NAMES = {"gcc": "GCC", "clang": "Clang"}
_CLANG_FOR = {8.0: "11", 8.6: "13", 8.9: "16", 10.0: "20"}  # the oldest Clang that compiles for a capability


def glibc_headers(builder: Node, wish: Wish) -> str:
    """The newest C library that the source compiles against, if the builder's is newer. Else empty."""
    limit = wish.release.newest_glibc_headers
    return limit if limit and numbers(builder.survey.system.glibc) > numbers(limit) else ""


def conda_glibc(builder: Node, wish: Wish) -> str:
    """The newest C library that a compiler from conda-forge may bring."""
    return glibc_headers(builder, wish) or builder.survey.system.glibc


def requested(wish: Wish) -> tuple[tuple[str, ...], str]:
    """The families that the settings leave open, the tested one first, and any major version that they name."""
    family, _dash, version = wish.settings.compiler.partition("-")
    if family in _NAMES:
        return (family,), version
    if wish.gpu and wish.settings.cuda_compiler == "clang":
        return ("clang",), ""
    if wish.gpu and not wish.settings.libcxx and (wish.release.compiler == "gcc" or not _can_pair(wish, "clang")):
        return ("gcc",), ""
    if wish.settings.libcxx:
        return ("clang",), ""
    return (wish.release.compiler, *(_NAMES.keys() - {wish.release.compiler})), ""


def suits(compiler: Compiler, wish: Wish, bazel: str) -> bool:
    """Whether a compiler that the settings do not name by path may be used."""
    families, version = requested(wish)
    return (
        compiler.family in families
        and compiler.version in limits(wish, compiler.family, bazel)
        and (not version or major(compiler.version) == int(version))
    )


def device_compiler(wish: Wish, family: str) -> str:
    chosen = wish.settings.cuda_compiler
    return "nvcc" if not wish.gpu else chosen if chosen != "auto" else "clang" if family == "clang" else "nvcc"


def limits(wish: Wish, family: str, bazel: str) -> Limits:
    """The release's limits, narrowed by CUDA's, and where the same compiler must also bootstrap an old Bazel."""
    own = wish.release.limits(family)
    least, most = [own.least], [own.most]
    if family == "gcc" and wish.settings.bazel_origin == "source":
        most.append("10" if major(bazel) <= 4 else "12" if major(bazel) == 5 else "")
    if wish.gpu and wish.cuda and device_compiler(wish, family) == "nvcc":
        most.append(wish.cuda.gcc if family == "gcc" else wish.cuda.clang)
    elif wish.gpu:
        least += [clang for capability, clang in _CLANG_FOR.items() if float(wish.gpu.capabilities[-1]) >= capability]
    return Limits(max(least, key=numbers), own.prefer, min(filter(None, most), key=numbers, default=""), own.excluded)


def _can_pair(wish: Wish, family: str) -> bool:
    """Whether this host compiler can work with the device compiler that the settings ask for."""
    device = device_compiler(wish, family)
    return device == "nvcc" if family == "gcc" else device == "clang" or numbers(wish.inputs.version) >= (2, 16, 0)


def choose_compiler(builder: Node, wish: Wish, tree: Tree, bazel: str) -> Compiler:
    settings, software = wish.settings, builder.software(wish.settings.modules)
    if settings.compiler.startswith(("/", "~")):
        real = software.named.get(builder.path(settings.compiler))
        named = next((compiler for compiler in software.compilers if compiler.path == real), None)
        if named is None:
            raise Failure(
                f"tensorflow_compiler is {settings.compiler}, which cannot compile C++ on {builder.name}.",
                "Correct the path, or write gcc or clang to have one installed.",
            )
        return _checked(named, wish, bazel)

    families, version = requested(wish)
    # A module's compiler is one that the user asked for, so an unsuitable one is refused and not passed over.
    loaded = [each for each in software.compilers if each.path in software.from_modules and each.family in families]
    if loaded and not version:
        return _checked(next((each for each in loaded if suits(each, wish, bazel)), loaded[0]), wish, bazel)
    if tree.hermetic_cc and settings.compiler == "auto" and not settings.libcxx and not wish.gpu:
        return Compiler("clang", f"{wish.release.clang.prefer}.1.0", "hermetic")

    system = builder.survey.system
    on_node = [each for each in software.compilers if each.origin != "system" or not glibc_headers(builder, wish)]
    offers = system.offers if builder.survey.root and not builder.fed and not glibc_headers(builder, wish) else ()
    packaged = [toolchain.offered(offer) for offer in offers]
    from_conda = [_from_conda(builder, wish, family, each) for family in families for each in CONDA_VERSIONS[family]]
    for candidates in (loaded, on_node, packaged, from_conda):
        if fitting := [each for each in candidates if suits(each, wish, bazel)]:
            return _checked(min(fitting, key=lambda each: _distance(each, wish, families)), wish, bazel)
    if version and f"{version}.99" in limits(wish, families[0], bazel):
        raise Failure(
            f"{builder.name} has no {_NAMES[families[0]]} {version}, and none can be installed there.",
            f"Name its path, load its module, or write tensorflow_compiler: {families[0]}.",
        )
    raise _unsuitable(families[0], version or "from any known source", wish, bazel)


def is_tested(compiler: Compiler, wish: Wish) -> bool:
    release = wish.release
    return (
        compiler.family == release.compiler and str(major(compiler.version)) == release.limits(compiler.family).prefer
    )


def choose_bazel(builder: Node, wish: Wish, tree: Tree) -> str:
    """The version expected. Where only conda-forge can be reached, the builder may get a newer one in the range."""
    settings, software = wish.settings, builder.software(wish.settings.modules)
    wanted = settings.bazel
    if wanted.startswith(("/", "~")):
        real = software.named.get(builder.path(wanted))
        named = next((bazel for bazel in software.bazels if bazel.path == real), None)
        if named is None:
            raise Failure(
                f"tensorflow_bazel is {wanted}, which is not a Bazel binary on {builder.name}.",
                "Name the binary itself, not Bazelisk or a script, or leave it unset to have one installed.",
            )
        wanted = named.version
    elif wanted:
        wanted = "{}.{}.{}".format(*numbers(wanted))
    if wanted and wanted not in tree.bazel:
        raise Failure(
            f"TensorFlow {tree.version} cannot be built with Bazel {wanted}: it needs {tree.bazel}.",
            f'Set tensorflow_bazel: "{tree.bazel_tested}", or leave it unset.',
        )
    present = (*(software.bazels if settings.bazel_origin == "auto" else ()), *builder.installed.bazels)
    found = best(present, Range(wanted, wanted) if wanted else tree.bazel, tree.bazel_tested)
    version = found.version if found else wanted or tree.bazel_tested
    if (
        not found
        and settings.bazel_origin != "source"
        and builder.survey.architecture == "aarch64"
        and numbers(version) < (3, 4, 0)
    ):
        raise Failure(f"Bazel {version} has no aarch64 binary.", "Set tensorflow_bazel_origin: source.")
    return version


def _distance(compiler: Compiler, wish: Wish, families: tuple[str, ...]) -> tuple[int, int, int]:
    """The tested family first, then the version nearest to the preferred one, the newer of two as near."""
    gap = major(compiler.version) - int(wish.release.limits(compiler.family).prefer)
    return families.index(compiler.family), abs(gap), -gap


def _from_conda(builder: Node, wish: Wish, family: str, version: str) -> Compiler:
    request = toolchain.Request(family, version, "conda-forge", glibc_headers(builder, wish), wish.settings.libcxx)
    survey = builder.survey
    return toolchain.conda_compiler(Prefix(Path(builder.prefix)), request, survey.architecture, survey.system.glibc)[0]


def _checked(compiler: Compiler, wish: Wish, bazel: str) -> Compiler:
    if wish.settings.libcxx and compiler.family != "clang":
        raise Failure(
            "tensorflow_libcxx is on, but the compiler is GCC.", "Set tensorflow_compiler: clang, or leave libc++ off."
        )
    if wish.gpu and not _can_pair(wish, compiler.family):
        raise Failure(
            f"TensorFlow {wish.inputs.version} cannot pair {compiler} with {wish.settings.cuda_compiler} for "
            "device code.",
            "Leave tensorflow_cuda_compiler unset.",
        )
    if compiler.version not in limits(wish, compiler.family, bazel):
        raise _unsuitable(compiler.family, compiler.version, wish, bazel)
    return compiler


def _unsuitable(family: str, version: str, wish: Wish, bazel: str) -> Failure:
    allowed = limits(wish, family, bazel)
    subject = f"TensorFlow {wish.inputs.version}"
    if wish.gpu and allowed != wish.release.limits(family):
        subject += f" for CUDA {wish.gpu.cuda} and capability {wish.gpu.capabilities[-1]}"
    usable = [(family, each) for each in CONDA_VERSIONS[family] if each in allowed]
    usable = usable or [
        (other, each) for other in _NAMES for each in CONDA_VERSIONS[other] if each in limits(wish, other, bazel)
    ]
    nearest = min(usable, key=lambda each: abs(major(each[1]) - major(version)), default=None)
    needs = (
        f"it needs {allowed}"
        if numbers(allowed.least) <= numbers(f"{allowed.most or 999}.99")
        else "no version of it suits"
    )
    return Failure(
        f"{subject} cannot be built with {_NAMES[family]} {version}: {needs}.",
        f"Set tensorflow_compiler: {nearest[0]}-{major(nearest[1])}, which is installed if need be."
        if nearest
        else "Choose another tensorflow_cuda_version or tensorflow_cuda_compiler.",
    )
