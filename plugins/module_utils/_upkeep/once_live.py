"""The releases that someone may rely on. A queued job, an idle venv and a paper cannot be seen, so that is all."""

from __future__ import annotations

from collections.abc import Sequence

from .._base.files import children, read_json
from .._base.layout import Prefix
from .._release.history import DEFAULT, Entry, is_meant, states_of, variant_of
from .._release.journal import read_entries
from .._release.release import MANIFEST, base_name


def once_live(prefix: Prefix, retired: Sequence[str], keep_newest: int) -> set[str]:
    """Those that have been live, and that were neither retired nor replaced by their repair."""
    entries = read_entries(prefix)
    states = states_of(entries).values()
    named = {release for state in states for release in state.links.values()}
    gone = {release for state in states for release in state.gone.values()}
    present = [release.name for release in children(prefix.release(""))]
    # Format 1 gave earlier releases no name. Their records still show on which nodes they were made live.
    nameless = {
        release
        for release in present
        if children(prefix.checked(release, ""))
        and base_name(release) not in map(base_name, named | gone)
        and not any(is_meant(words, "", release) for words in retired)
    }
    if not keep_newest:
        return named | nameless
    kept: set[str] = set()
    manifests = {release: read_json(prefix.release(release) / MANIFEST) for release in nameless}
    for (node_class, _variant), releases in _oldest_first(entries).items():
        # The journal does not know the earliest releases of format 1.
        earliest = [each for each in nameless - set(releases) if manifests[each].get("node_class") == node_class]
        earliest.sort(key=lambda release: manifests[release].get("created", ""))
        candidates = [each for each in (*earliest, *releases) if each in named | nameless and each in present]
        kept.update(candidates[-keep_newest:])
    return kept


def _oldest_first(entries: Sequence[Entry]) -> dict[tuple[str, str], list[str]]:
    """By class and variant, in the order in which they were last made live."""
    found: dict[tuple[str, str], list[str]] = {}
    for entry in entries:
        if entry.after and entry.name != DEFAULT:
            releases = found.setdefault((entry.node_class, variant_of(entry.name)), [])
            if entry.after not in releases:
                releases.insert(0 if entry.action == "name" else len(releases), entry.after)
            elif entry.action != "name":
                releases.remove(entry.after)
                releases.append(entry.after)
    return found
