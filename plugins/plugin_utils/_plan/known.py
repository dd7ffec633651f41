"""What the plan says of known incompatibilities: those that it mends, cannot avoid, or finds in a live release."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...module_utils._base.errors import Failure
from ...module_utils._base.records import load
from ...module_utils._base.versions import series
from ...module_utils._build.known import build_facts, corrections
from ...module_utils._build.options import Options
from ...module_utils._known.model import Facts, Row
from ...module_utils._known.table import ROWS
from .model import Build, FindingsCollector, Node, NodeVariant
from .releases import release_of


def heed(rows: Iterable[Row], variant: NodeVariant, hosts: Iterable[str], findings: FindingsCollector) -> None:
    """Refuses, or warns of, each row that the plan could not avoid. A site's own patch may have mended it."""
    hosts = list(hosts)
    for row in (row for row in rows if row.avoid):
        problem = f"TensorFlow {variant.inputs.version} meets the known incompatibility {row.name}. {row.problem}"
        if row.refuse and not (variant.settings.patches and variant.inputs.source):
            findings.refuse(hosts, Failure(problem, row.advice))
        else:
            findings.warn(hosts, f"{problem}\n{row.advice}")


def handled(build: Build) -> list[Row]:
    """The rows whose remedy this build or its releases get."""
    rows = [*(build.recipe.rows if build.recipe else ()), *(row for variant in build.variants for row in variant.rows)]
    return [row for row in dict.fromkeys(rows) if not row.avoid]


def wrong_results(nodes: Sequence[Node], builds: Sequence[Build]) -> Iterator[tuple[Node, str, str]]:
    """Each node with a live release that computes wrongly: what is wrong, and the remedy."""
    found = {
        (node, release, name)
        for node in nodes
        for release, record in node.installed.live_builds.items()
        for name in corrections(_facts_of(record.version, record.options, node))
        if name not in record.remedies
    }
    # An older saved survey has no such records. There, the release's name shows which key it was built under.
    for build in builds:
        if build.recipe is None:
            continue
        for key, variant in itertools.product(build.recipe.superseded, build.variants):
            if (release := release_of(replace(build, key=key), variant).name) in variant.node.installed.live.values():
                found |= {(variant.node, release, row.name) for row in build.recipe.rows if row.wrong_results}
    for node, release, name in sorted(found, key=lambda each: (each[0].name, *each[1:])):
        yield (
            node,
            f"The live release {release} computes wrongly ({name}), unless one of your patches fixed that. "
            + ROWS[name].problem,
            "Run site.yml with its variant in the settings. That compiles it again with the fix, and replaces it.",
        )


def _facts_of(version: str, options: dict[str, object], node: Node) -> Facts:
    return build_facts(series(version), load(Options, options), None, node.survey.architecture)
