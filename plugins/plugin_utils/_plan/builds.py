"""Groups the nodes' wishes into builds, and works out how and where each source build is made."""

from __future__ import annotations

import collections
import dataclasses
import itertools
from collections.abc import Iterable, Sequence

from ...module_utils._base.errors import Failure
from ...module_utils._base.records import fingerprint
from ...module_utils._base.text import did_you_mean
from ...module_utils._base.versions import major
from ...module_utils._build import command
from ...module_utils._build.known import build_facts, corrections
from ...module_utils._build.options import Options, build_key
from ...module_utils._build.preflight import check_configs
from ...module_utils._known.model import Facts, Row
from ...module_utils._known.table import rows_for
from ...module_utils._provision.compilers import Compiler
from ...module_utils._source.origin import source_identity
from ...module_utils._source.prepare import override_paths
from ...module_utils._survey.machine import cpu_flags
from . import compilers, cpus
from .bazels import choose_bazel
from .inputs import Source
from .isolation import container_arguments, isolate
from .known import heed
from .model import Build, Findings, Node, Recipe, Wish
from .settings import FIELDS, Settings
from .toolkits import toolkit_versions, toolkits_for

# Settings that may differ among the nodes of one build.
_OF_THE_NODE = (
    "prefix",
    "build_dir",
    "pip_packages",
    "system_packages",
    "bazel_jobs",
    "bazel_memory",
    "profile",
    "allocator",
    "baseline",
    *(name for name in FIELDS if name.startswith("slurm_")),
)


def group_builds(wishes: Iterable[Wish], nodes: Sequence[Node], has_builders: bool, findings: Findings) -> list[Build]:
    """`has_builders` says whether the inventory has the group tensorflow_builders, reachable or not."""
    groups: dict[object, list[Wish]] = {}
    for wish in wishes:
        groups.setdefault(_likeness(wish), []).append(wish)
    builders = [node for node in nodes if node.host.builder]
    holders: dict[str, Node] = {}
    for node in (*builders, *nodes):
        for key in node.installed.wheels:
            holders.setdefault(key, node)
    past = list(dict.fromkeys(compiler for node in nodes for compiler in node.installed.compilers))

    builds: dict[tuple[str, str], Build] = {}
    queues: dict[Node, set[str]] = collections.defaultdict(set)
    for group in groups.values():
        wish, hosts = group[0], [each.node.name for each in group]
        with findings.noting(*hosts):
            if source := wish.inputs.source:
                _check_source(wish, source, hosts, findings)
                offers = [_recipe(wish, source, each, holders, past) for each in _builders(group, builders, nodes)]
                key, recipe = min(offers, key=lambda offer: _turn(offer[0], offer[1], queues))
                if recipe.holder is None:
                    queues[recipe.builder].add(key)
                    _check_builder(recipe)
                    heed((row for row in recipe.rows if row not in wish.rows), wish, hosts, findings)
                    for warning in _warnings(wish, recipe, has_builders):
                        findings.warn(hosts, warning)
            else:
                digest = wish.inputs.wheel.sha256 if wish.inputs.wheel else ""
                key = fingerprint(
                    [
                        wish.settings.distribution or wish.settings.package,
                        wish.inputs.version,
                        wish.python,
                        wish.node.platform[0],
                        digest,
                        bool(wish.gpu),
                    ]
                )
                recipe = None
            known = builds.get((key, wish.variant))
            builds[key, wish.variant] = (
                dataclasses.replace(known, wishes=(*known.wishes, *group))
                if known
                else Build(key, tuple(group), recipe)
            )
    # Variants that differ in nothing that shapes the wheel share one compile.
    first = {key: build.recipe for (key, _variant), build in reversed(builds.items())}
    return [dataclasses.replace(build, recipe=first[build.key]) for build in builds.values()]


def source_dir(builder: Node, key: str) -> str:
    return f"{builder.build_dir}/{key}/source"


def _likeness(wish: Wish) -> object:
    """Wishes that agree in this are sure to get the same wheel, from the same builder."""
    shared = dataclasses.replace(wish.settings, **{name: getattr(Settings, name) for name in _OF_THE_NODE})
    return (
        wish.variant,
        shared,
        wish.python,
        wish.target,
        wish.node.platform,
        wish.gpu and dataclasses.replace(wish.gpu, compat=""),
    )


def _builders(group: Sequence[Wish], builders: Sequence[Node], nodes: Sequence[Node]) -> list[Node]:
    """The named builders that have the same system, strongest first. Else the strongest node that wants the wheel."""

    def able(candidates: Iterable[Node]) -> list[Node]:
        same = (node for node in candidates if node.platform == group[0].node.platform and not node.base.slurm_node)
        return sorted(same, key=lambda node: (-_strength(node), -node.survey.memory_mib, node.name))

    return able(builders) or able(wish.node for wish in group)[:1] or able(nodes)[:1] or [group[0].node]


def _strength(node: Node) -> int:
    return command.compile_jobs(node.survey.cpus, node.survey.memory_mib)


def _turn(key: str, recipe: Recipe, queues: dict[Node, set[str]]) -> tuple[bool, bool, float]:
    """Best is no compile at all, then one that has been begun, then the builder that would finish first."""
    builder = recipe.builder
    begun = key in builder.survey.begun_builds or key in queues[builder]
    return recipe.holder is None, not begun, (len(queues[builder]) + 1) / _strength(builder)


def _check_builder(recipe: Recipe) -> None:
    if recipe.builder.base.slurm_node:
        raise Failure(
            "A host that is reached through Slurm cannot compile.",
            "Add a login node to the group tensorflow_builders. With tensorflow_executor: slurm, it submits a job.",
        )
    if recipe.builder.fed and recipe.container.get("packages"):
        raise Failure(
            "The builder downloads nothing, so it cannot add packages to a container image.",
            "Bring a finished image, and name it in tensorflow_container_image.",
        )


def _recipe(
    wish: Wish, source: Source, builder: Node, holders: dict[str, Node], past: Sequence[Compiler]
) -> tuple[str, Recipe]:
    settings, tree = wish.settings, source.tree
    isolation = isolate(builder, wish)
    inside = isolation.inside if isolation else builder
    bazel = choose_bazel(inside, wish, tree)
    software = inside.software(settings.modules)
    content = source_identity(
        source.ref or source.sha256, wish.release.fixes_for(wish.python), source.patches, source.repositories
    )

    toolkits = toolkits_for(builder, wish, to_build=True)
    if archives := sorted(archive.sha256 for request in toolkits.values() for archive in request.archives):
        content = fingerprint([content, archives], 64)

    if isolation:
        content = fingerprint([content, isolation.identity], 64)

    def options_for(compiler: Compiler) -> Options:
        return Options(
            package=settings.package,
            cpu_flags=cpus.spell(wish.target, compiler)[1],
            compiler_flags=settings.compiler_flags,
            libcxx=settings.libcxx,
            xla=wish.xla,
            system_libs=settings.system_libs,
            bazel_flags=settings.bazel_flags,
            cuda_capabilities=wish.gpu.capabilities if wish.gpu else (),
            cuda_compiler=compilers.device_compiler(wish, compiler),
            mkl=settings.mkl,
            sycl="computecpp" in toolkits,
            runs_on_builder=_runs_on(builder, wish),
            **toolkit_versions(wish),
        )

    def facts_with(compiler: Compiler) -> Facts:
        facts = build_facts(
            tree.version, options_for(compiler), compiler, inside.survey.architecture, wish.python, bazel
        )
        from_modules = any(name.endswith(("CPATH", "INCLUDE_PATH")) for name in software.variables)
        own_headers = inside.survey.system.glibc if compiler.origin in ("system", "site") else ""
        return dataclasses.replace(
            facts,
            cuda=wish.facts.cuda,
            cudnn=wish.facts.cudnn,
            glibc=facts.glibc or own_headers,
            system_libs=facts.system_libs and not from_modules,
        )

    def rows_with(compiler: Compiler) -> tuple[Row, ...]:
        return rows_for(facts_with(compiler))

    def key_for(compiler: Compiler, corrected: bool = True) -> str:
        machine = inside.survey.architecture, inside.survey.system
        mended = corrections(facts_with(compiler)) if corrected else ()
        return build_key(content, options_for(compiler), compiler, wish.python, software.loaded, *machine, mended)

    allowed = compilers.candidates(inside, wish, tree, bazel, rows_with)
    # Where the settings leave the compiler open, what exists is kept: a wheel, a build under way, or a bundle's tools.
    # Otherwise a new default, a new compiler on the builder, or a --limit that leaves it out would cost a day.
    earlier = [] if settings.compiler.startswith(("/", "~")) else [c for c in past if compilers.suits(c, wish, bazel)]
    under_way = {status.key for status in builder.installed.builds if status.state in ("running", "lost")}
    kept = itertools.chain(
        (each for each in (allowed[0], *earlier) if key_for(each) in holders),
        (each for each in allowed if under_way and key_for(each) in under_way),
        (each for each in allowed if source.bundled and key_for(each, corrected=False) in source.bundled),
    )
    compiler = next(kept, allowed[0])
    key, options = key_for(compiler), options_for(compiler)
    options = dataclasses.replace(options, cpu_flags=cpus.as_typed(options.cpu_flags, settings.march))

    # How hard to drive the builder is the builder's own setting.
    own = builder.settings_for(wish.variant)
    memory = own.bazel_memory or builder.survey.memory_mib
    setup = command.Setup(
        bazel=bazel,
        python=wish.python,
        compiler=compiler,
        jobs=own.bazel_jobs or command.compile_jobs(builder.survey.cpus, memory),
        memory_mib=memory,
        module_variables=software.variables,
        repositories=override_paths(source_dir(builder, key), list(source.repositories)),
        cache_dir=builder.path(own.cache_dir or f"{builder.build_dir}/cache"),
        remote_cache=own.remote_cache,
        architecture=builder.survey.architecture,
    )
    arguments = tuple(command.build_arguments(tree, options, setup))
    container = container_arguments(isolation, wish, compiler) if isolation else {}
    compiled_for, headers = cpus.spell(wish.target, compiler)[0], compilers.conda_glibc(inside, wish)
    wrong = (key_for(each, corrected=False) for each in (compiler, *earlier) if corrections(facts_with(each)))
    return key, Recipe(
        *(builder, compiler, setup, options, compiled_for, arguments, holders.get(key), container, headers),
        rows=rows_with(compiler),
        uncorrected_key=key_for(compiler, corrected=False),
        superseded=tuple(each for each in wrong if each in holders),
    )


def _runs_on(builder: Node, wish: Wish) -> bool:
    """Whether the machine that compiles is sure to run the wheel's code. Under Slurm, that machine is unknown."""
    own_flags = (flag.removeprefix("--copt=") for flag in (*wish.settings.compiler_flags, *wish.settings.bazel_flags))
    return (
        builder.settings_for(wish.variant).executor == "local"
        and wish.target.features <= cpu_flags(builder.survey.cpu)
        and (wish.target.architecture == "x86_64" or builder.cpu == wish.node.cpu)  # Arm's versions are not features
        and not any(flag.startswith("-m") for flag in own_flags)
    )


def _check_source(wish: Wish, source: Source, hosts: Sequence[str], findings: Findings) -> None:
    settings, tree = wish.settings, source.tree
    if settings.package == "tflite_runtime" and not tree.lite:
        findings.refuse(
            hosts, Failure(f"TensorFlow {tree.version} cannot package tflite_runtime with Bazel.", "Use 2.3 or newer.")
        )
    if settings.bazel_offline and settings.remote_cache:
        findings.refuse(
            hosts,
            Failure(
                "With tensorflow_bazel_offline, Bazel cannot reach tensorflow_remote_cache.", "Leave one of them unset."
            ),
        )
    if source.read and not source.patches:  # a patch may add a name
        with findings.noting(*hosts):
            check_configs(settings.bazel_flags, (*tree.configs, "opt", "xla", "v2"))
        for name in sorted(set(settings.system_libs) - set(tree.system_libs)) if tree.system_libs else ():
            remedy = did_you_mean(name, tree.system_libs, cutoff=0.4) or f"It can take: {', '.join(tree.system_libs)}."
            findings.refuse(hosts, Failure(f"This tree cannot take {name} from the system.", remedy))


def _warnings(wish: Wish, recipe: Recipe, has_builders: bool) -> Iterable[str]:
    compiler, release = recipe.compiler, wish.release
    if not compilers.is_tested(compiler, wish):
        tested = Compiler(release.compiler, release.limits(release.compiler).prefer)
        left_open = wish.settings.compiler == "auto" and not (wish.settings.modules or wish.settings.container_image)
        yield (
            f"TensorFlow {wish.inputs.version} was tested upstream with {tested}. "
            f"{Compiler(compiler.family, str(major(compiler.version)))} is allowed, but untested there."
            + f" It is used because {tested} cannot be had with these settings, or to finish a build."
            * left_open
        )
    if recipe.compiled_for != wish.target:
        yield f"{compiler} does not know {wish.target.name}, so it compiles for {recipe.compiled_for.name}."
    if has_builders and not recipe.builder.host.builder:
        yield (
            f"No host of tensorflow_builders in this run is {' '.join(wish.node.platform[:2])}, so "
            f"{recipe.builder.name} compiles."
        )
