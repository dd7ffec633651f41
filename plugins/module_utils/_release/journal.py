"""The journal of a prefix's switches: one JSON object to a line, in sequence. See docs/architecture.md.

A switch happens when its link changes. The longer journal is written aside first, and is renamed into place afterwards.
So after a kill between the two, the link shows which of the journals is true.
"""

from __future__ import annotations

import functools
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .._base.errors import Failure
from .._base.files import children, link, link_target, read_json, read_text, write_text
from .._base.layout import Prefix, newer_format
from .._base.records import fingerprint, load, now, plain
from .history import ACTIONS, DEFAULT, ClassState, Entry, is_fixed, is_variant, states_of
from .release import MANIFEST, base_name, version_of

_LINK = re.compile(r"\.default|\w[\w.+-]*|\.\w[\w.+-]*@\d[\w.-]*")
_RELEASES = "../../releases/"


def link_of(prefix: Prefix, node_class: str, name: str) -> Path:
    return prefix.live(node_class) / (f".{name}" if "@" in name else name)


def link_text(name: str, target: str) -> str:
    return target if name == DEFAULT else _RELEASES + target


def read_states(prefix: Prefix) -> dict[str, ClassState]:
    return states_of(read_entries(prefix))


def read_entries(prefix: Prefix) -> list[Entry]:
    """Those that are written, and then those that explain any link that was switched without one."""
    written = _parsed(prefix, _text(prefix))
    return [*written, *_found(prefix, states_of(written))]


def damaged_lines(prefix: Prefix) -> tuple[int, ...]:
    """Their numbers."""
    numbered = enumerate(_text(prefix).splitlines(), 1)
    return tuple(number for number, line in numbered if line.strip() and _entry(line) is None)


def journal_damaged(prefix: str, lines: Sequence[int]) -> Failure:
    which = f"Line {lines[0]}" if len(lines) == 1 else f"Each of the lines {', '.join(map(str, lines[:10]))}"
    return Failure(
        f"{which} of {prefix}/journal.jsonl is damaged. It may have recorded a rollback or a retirement, so nothing "
        "is switched or removed.",
        f"Restore the line from a backup, or delete it. Without it, the links in {prefix}/live count, and one that "
        "leads back to an earlier release is held as a rollback.",
    )


def catch_up(prefix: Prefix) -> None:
    """Writes down all that `read_entries` gives. The caller holds the lock on the links."""
    text = _text(prefix)
    if text := _extended(text, _found(prefix, states_of(_parsed(prefix, text)))):
        write_text(prefix.journal, text)
    _next(prefix).unlink(missing_ok=True)


def switch(prefix: Prefix, entry: Entry) -> None:
    """The caller holds the lock on the links, and has caught up."""
    write_text(_next(prefix), _extended(_text(prefix), [entry]))
    path = link_of(prefix, entry.node_class, entry.name)
    if entry.after:
        link(path, link_text(entry.name, entry.after))
    else:
        path.unlink(missing_ok=True)
    _next(prefix).replace(prefix.journal)


def _next(prefix: Prefix) -> Path:
    return prefix.journal.with_name(f".{prefix.journal.name}.next")


def _text(prefix: Prefix) -> str:
    longer = read_text(_next(prefix)) or ""
    for last in _parsed(prefix, longer)[-1:]:
        if _target(link_of(prefix, last.node_class, last.name)) == last.after:
            return longer
    return read_text(prefix.journal) or ""


def _parsed(prefix: Prefix, text: str) -> list[Entry]:
    """Without the damaged lines. Whoever switches or removes anything asks for those first."""
    entries = [entry for entry in map(_entry, text.splitlines()) if entry]
    for entry in entries:
        if entry.format > Entry.format:
            raise newer_format(str(prefix.journal), entry.format)
    return entries


@functools.cache
def _entry(line: str) -> Entry | None:
    """None for a line that is damaged. The lines of 0.2.0 have no checksum."""
    try:
        fields = json.loads(line.lstrip("\ufeff"))
        entry = load(Entry, fields)
    except (ValueError, TypeError):
        return None
    if fields.pop("checksum", None) not in (None, fingerprint(fields, 8)):
        return None
    return entry if entry.action in ACTIONS or entry.format > Entry.format else None


def _extended(text: str, entries: Iterable[Entry]) -> str:
    lines = text.splitlines()
    for entry in entries:
        fields = {"sequence": len(lines) + 1, **plain(replace(entry, time=now()))}
        lines.append(json.dumps({**fields, "checksum": fingerprint(fields, 8)}))
    return "".join(f"{line}\n" for line in lines)


def _target(path: Path) -> str:
    """Empty for what is no link of ours."""
    text = link_target(path) or ""
    return text if path.name == DEFAULT else text.partition(_RELEASES)[2]


def _found(prefix: Prefix, states: dict[str, ClassState]) -> Iterator[Entry]:
    """Format 1 had no journal, a package brings none, and an admin may switch a link by hand."""
    for folder in (each for each in children(prefix.live("")) if each.is_dir()):
        known = state = states.get(folder.name, ClassState())
        names = sorted(filter(_LINK.fullmatch, os.listdir(folder)), key=lambda name: ("@" in name, name))
        for path in (folder / name for name in names):
            name, target = path.name.removeprefix(".") if "@" in path.name else path.name, _target(path)
            # The link of a version that the journal knows only follows the journal.
            if target in ("", state.links.get(name)) or ("@" in name and (name in known.links or name in known.gone)):
                continue
            plain_version = is_fixed(name) or name.endswith(f"@{version_of(target)}")
            entry = Entry(folder.name, "name" if plain_version else "found", name, state.links.get(name, ""), target)
            entry = replace(entry, number=known.count and known.order[0] + 1, why="The link was found so.")
            if entry.action == "found" and entry.before and _has_been_live(name, target, known):
                entry = replace(entry, action="rollback", number=known.switches[name].number)
            entries = _without_journal(prefix, entry) if is_variant(name) and not known.count else [entry]
            state = state.after(*entries)
            yield from entries


def _has_been_live(name: str, target: str, state: ClassState) -> bool:
    earlier = state.defaults if name == DEFAULT else state.links.values()
    return name in state.switches and target in earlier


def _without_journal(prefix: Prefix, found: Entry) -> Sequence[Entry]:
    """Format 1 kept the release before, the time of the latest change, and whether that was rolled back."""
    folder = prefix.live(found.node_class)
    other = _target(folder / f".previous-{found.name}")
    record = read_json(folder / f".switched-{found.name}")
    if not other:
        other = _later_release(prefix, found)
        record = {**record, "rolled_back": True}
    last = replace(found, before=other, change=str(record.get("change", "")))
    if not other:
        return [last]
    return [replace(found, after=other), replace(last, action="rollback") if record.get("rolled_back") else last]


def _later_release(prefix: Prefix, found: Entry) -> str:
    """Where the journal is lost, a release that is newer than the live one may have been rolled back."""
    links = {path.name[1:]: _target(path) for path in prefix.live(found.node_class).glob(f".{found.name}@*")}
    kept = {release for name, release in links.items() if name.count(".") == 1}
    named = {release for name, release in links.items() if is_fixed(name)}
    made = {
        release: (read_json(prefix.release(release) / MANIFEST).get("created", ""), release == found.after)
        for release in (*(named - kept), found.after)
    }
    newest = max(made, key=made.__getitem__)
    return newest if base_name(newest) != base_name(found.after) and made[found.after][0] else ""
