"""All that is live or kept under a prefix, for every class. Rollback and prune are planned from it."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from .._base.files import children, link_target, read_json
from .._base.layout import Prefix
from .._release.activation import Switch, last_switch
from .._release.release import MANIFEST, is_verified
from .usage import used_here


@dataclass(frozen=True)
class LiveVariant:
    node_class: str
    name: str
    live: str
    previous: str = ""
    switch: Switch = field(default_factory=Switch)
    versions: dict[str, str] = field(default_factory=dict)  # the latest release of each that was live


@dataclass(frozen=True)
class PrefixState:
    exists: bool = False
    ours: bool = False
    node_class: str = ""
    variants: tuple[LiveVariant, ...] = ()
    sound: dict[str, str] = field(default_factory=dict)  # release that is verified and not damaged -> its class
    in_use: tuple[str, ...] = ()  # by this node's processes


def read_prefix_state(prefix: Prefix, hostname: str) -> PrefixState:
    return PrefixState(
        exists=bool(children(prefix.root)),
        ours=prefix.marker.is_file(),
        node_class=_leads_to(prefix.node(hostname)),
        variants=tuple(variants_in(prefix)),
        sound={
            release.name: read_json(release / MANIFEST).get("node_class", "")
            for release in children(prefix.release(""))
            if is_verified(prefix, release.name) and not prefix.drift(release.name).exists()
        },
        in_use=tuple(sorted(used_here(prefix))),
    )


def variants_in(prefix: Prefix) -> list[LiveVariant]:
    return [
        LiveVariant(
            live.name,
            link.name,
            _leads_to(link),
            _leads_to(live / f".previous-{link.name}"),
            last_switch(live, link.name),
            {each.name.partition("@")[2]: _leads_to(each) for each in live.glob(f".{link.name}@*")},
        )
        for live in children(prefix.live(""))
        for link in children(live)
    ]


def _leads_to(link: Path) -> str:
    return os.path.basename(link_target(link) or "")
