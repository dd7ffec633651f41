"""Groups the nodes' variants into builds, and picks the builder of each source build."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterable, Sequence

from ...module_utils._base.errors import Failure
from ...module_utils._base.records import fingerprint
from ...module_utils._base.text import did_you_mean
from ...module_utils._base.versions import major
from ...module_utils._build import command
from ...module_utils._build.preflight import check_configs
from ...module_utils._tools.compilers import Compiler
from . import compilers
from .inputs import Source
from .known import heed
from .model import Build, FindingsCollector, Node, NodeVariant, Recipe
from .recipes import recipe_for
from .settings import FIELDS, Settings

# Settings that may differ among the nodes of one build.
_OF_THE_NODE = (
    "prefix",
    "build_dir",
    "pip_packages",
    "asked_by",
    "system_packages",
    "bazel_jobs",
    "bazel_memory",
    "profile",
    "allocator",
    "baseline",
    *(name for name in FIELDS if name.startswith("slurm_")),
)


def group_builds(
    variants: Iterable[NodeVariant], nodes: Sequence[Node], has_builders: bool, findings: FindingsCollector
) -> list[Build]:
    """`has_builders` says whether the inventory has the group tensorflow_builders, reachable or not."""
    groups: dict[object, list[NodeVariant]] = {}
    for variant in variants:
        groups.setdefault(_likeness(variant), []).append(variant)
    builders = [node for node in nodes if node.host.builder]
    holders: dict[str, Node] = {}
    for node in (*builders, *nodes):
        for key in node.installed.wheels:
            holders.setdefault(key, node)
    past = list(dict.fromkeys(compiler for node in nodes for compiler in node.installed.compilers))

    builds: dict[tuple[str, str], Build] = {}
    queues: dict[Node, set[str]] = collections.defaultdict(set)
    for group in groups.values():
        variant, hosts = group[0], [each.node.name for each in group]
        with findings.noting(*hosts):
            if source := variant.inputs.source:
                _check_source(variant, source, hosts, findings)
                offers = [recipe_for(group, source, each, holders, past) for each in _builders(group, builders, nodes)]
                key, recipe = min(offers, key=lambda offer: _turn(offer[0], offer[1], queues))
                if recipe.holder is None:
                    queues[recipe.builder].add(key)
                    _check_builder(recipe)
                    heed((row for row in recipe.rows if row not in variant.rows), variant, hosts, findings)
                    for warning in _warnings(variant, recipe, has_builders):
                        findings.warn(hosts, warning)
            else:
                digest = variant.inputs.wheel.sha256 if variant.inputs.wheel else ""
                key = fingerprint(
                    [
                        variant.settings.distribution or variant.settings.package,
                        variant.inputs.version,
                        variant.python,
                        variant.node.platform[0],
                        digest,
                        bool(variant.gpu),
                    ]
                )
                recipe = None
            known = builds.get((key, variant.name))
            builds[key, variant.name] = (
                dataclasses.replace(known, variants=(*known.variants, *group))
                if known
                else Build(key, tuple(group), recipe)
            )
    # Variants that differ in nothing that shapes the wheel share one compile.
    first = {key: build.recipe for (key, _variant), build in reversed(builds.items())}
    return [dataclasses.replace(build, recipe=first[build.key]) for build in builds.values()]


def _likeness(variant: NodeVariant) -> object:
    """Variants that agree in this are sure to get the same wheel, from the same builder."""
    shared = dataclasses.replace(variant.settings, **{name: getattr(Settings, name) for name in _OF_THE_NODE})
    return (
        variant.name,
        shared,
        variant.python,
        variant.target,
        variant.node.platform,
        variant.gpu and dataclasses.replace(variant.gpu, compat=""),
    )


def _builders(group: Sequence[NodeVariant], builders: Sequence[Node], nodes: Sequence[Node]) -> list[Node]:
    """The named builders that have the same system, strongest first. Else the strongest node that wants the wheel."""

    def able(candidates: Iterable[Node]) -> list[Node]:
        same = (node for node in candidates if _can_compile_for(node, group[0].node))
        return sorted(same, key=lambda node: (-_strength(node), -node.survey.memory_mib, node.name))

    # A key names the builder's distribution. So a rebuild of it, such as RHEL for Rocky, is only the last resort.
    exact = [node for node in nodes if node.platform == group[0].node.platform]
    found = able(node for node in exact if node.host.builder) or able(variant.node for variant in group)[:1]
    return found or able(exact)[:1] or able(builders) or able(nodes)[:1] or [group[0].node]


def _can_compile_for(builder: Node, node: Node) -> bool:
    alike = builder.platform[::2] == node.platform[::2] and builder.survey.system.lineage == node.survey.system.lineage
    return alike and not builder.base.slurm_node and not builder.writer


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
    if recipe.builder.downloads_via_controller and recipe.container and recipe.container.packages:
        raise Failure(
            "The builder downloads nothing, so it cannot add packages to a container image.",
            "Bring a finished image, and name it in tensorflow_container_image.",
        )


def _check_source(variant: NodeVariant, source: Source, hosts: Sequence[str], findings: FindingsCollector) -> None:
    settings, tree = variant.settings, source.tree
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
            findings.refuse(hosts, Failure(f"This source tree cannot take {name} from the system.", remedy))


def _warnings(variant: NodeVariant, recipe: Recipe, has_builders: bool) -> Iterable[str]:
    compiler, release = recipe.compiler, variant.release
    if not compilers.is_tested(compiler, variant):
        tested = Compiler(release.compiler, release.limits(release.compiler).prefer)
        left_open = variant.settings.compiler == "auto" and not (
            variant.settings.modules or variant.settings.container_image
        )
        yield (
            f"TensorFlow {variant.inputs.version} was tested upstream with {tested}. "
            f"{Compiler(compiler.family, str(major(compiler.version)))} is allowed, but untested there."
            + (
                f" It is used because {tested} is not available here, or because an unfinished build uses it."
                if left_open
                else ""
            )
        )
    if recipe.compiled_for != variant.target:
        yield f"{compiler} does not know {variant.target.name}, so it compiles for {recipe.compiled_for.name}."
    if has_builders and not recipe.builder.host.builder:
        yield (
            f"No host of tensorflow_builders in this run is {' '.join(variant.node.platform[:2])}, so "
            f"{recipe.builder.name} compiles."
        )
