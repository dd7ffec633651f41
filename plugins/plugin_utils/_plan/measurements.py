"""Which node of each class is tuned and benchmarked, and which others get its results."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .model import Build, Wish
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
    tuning, leaders = newest_tuning(builds), leaders_of({wish.node for build in builds for wish in build.wishes})
    shared = sharers(list(leaders))
    alike: dict[str, list[tuple[Build, Wish]]] = {}
    for build, wish in [(each, wish) for each in builds if not each.deferred for wish in each.wishes]:
        if purpose == "benchmark":
            alike.setdefault(wish.node.node_class, []).append((build, wish))
        elif purpose == "tune" or (purpose == "site" and wish.settings.tune):
            alike.setdefault(release_of(build, wish).tuning_key, []).append((build, wish))
    for key, pairs in alike.items():
        chosen = choose_leader(wish.node for _build, wish in pairs)
        own = [(release_of(build, wish), wish) for build, wish in pairs if wish.node is chosen]
        spec, wish = own[0]
        where = {"prefix": chosen.prefix, "conda_channel": wish.settings.conda_channel}
        if purpose == "benchmark":
            official = any(each.origin == "pypi" and not each.requirement and not each.mkl_root for each, _ in own)
            arguments = ["bench", *wish.settings.benchmark_arguments]
            found[chosen.name].benchmarks.append(
                {**where, "class": key, "arguments": arguments, "baseline": "" if official else spec.name}
            )
            continue
        for profile in wish.settings.tune_profiles or (wish.settings.profile,):
            if purpose == "tune" or profile not in tuning.get(key, {}):
                arguments = ["tune", f"--profile={profile}", *wish.settings.tune_arguments]
                source = {"host": chosen.name, "number": len(found[chosen.name].tunes), "tuned": profile}
                found[chosen.name].tunes.append({**where, "release": spec.name, "arguments": arguments})
                for build, each in (pair for pair in pairs if pair[1] is not wish):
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
