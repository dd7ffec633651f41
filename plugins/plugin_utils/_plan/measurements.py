"""Which node of each class is tuned and benchmarked, and which others get its results."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .model import Build, NodeVariant
from .releases import newest_tuning, release_of
from .sharing import choose_leader, leaders_of, sharers


@dataclass
class Measurements:
    """One host's part."""

    tunes: list[dict[str, Any]] = field(default_factory=list)
    adoptions: list[dict[str, Any]] = field(default_factory=list)
    benchmarks: list[dict[str, Any]] = field(default_factory=list)


def assign_measurements(builds: Sequence[Build], purpose: str) -> dict[str, Measurements]:
    """`purpose` is the playbook's: tune, benchmark, or site, which tunes only what the settings ask for."""
    found: dict[str, Measurements] = collections.defaultdict(Measurements)
    tuning, leaders = (
        newest_tuning(builds),
        leaders_of({variant.node for build in builds for variant in build.variants}),
    )
    shared = sharers(list(leaders))
    alike: dict[str, list[tuple[Build, NodeVariant]]] = {}
    for build, variant in [(each, variant) for each in builds if not each.deferred for variant in each.variants]:
        if purpose == "benchmark":
            alike.setdefault(variant.node.node_class, []).append((build, variant))
        elif purpose == "tune" or (purpose == "site" and variant.settings.tune):
            alike.setdefault(release_of(build, variant).tuning_key, []).append((build, variant))
    for key, pairs in alike.items():
        chosen = choose_leader(variant.node for _build, variant in pairs)
        own = [(release_of(build, variant), variant) for build, variant in pairs if variant.node is chosen]
        spec, variant = own[0]
        where = {"prefix": chosen.prefix, "conda_channel": variant.settings.conda_channel}
        if purpose == "benchmark":
            official = any(each.origin == "pypi" and not each.requirement and not each.mkl_root for each, _ in own)
            arguments = ["bench", *variant.settings.benchmark_arguments]
            found[chosen.name].benchmarks.append(
                {**where, "class": key, "arguments": arguments, "baseline": "" if official else spec.name}
            )
            continue
        for profile in variant.settings.tune_profiles or (variant.settings.profile,):
            if purpose == "tune" or profile not in tuning.get(key, {}):
                arguments = ["tune", f"--profile={profile}", *variant.settings.tune_arguments]
                source = {"host": chosen.name, "number": len(found[chosen.name].tunes), "tuned": profile}
                found[chosen.name].tunes.append({**where, "release": spec.name, "arguments": arguments})
                for build, each in (pair for pair in pairs if pair[1] is not variant):
                    if leaders[each.node] is not each.node:
                        continue
                    site = {
                        "profile": each.settings.profile,
                        "allocator": each.settings.allocator,
                        "shared": each.node in shared,
                    }
                    target = {"prefix": each.node.prefix, "release": release_of(build, each).name}
                    found[each.node.name].adoptions.append({**where, **source, **target, **site})
    return dict(found)
