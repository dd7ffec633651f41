"""The journal of a prefix's switches: one JSON object to a line, in sequence. See docs/architecture.md.

A switch happens when its link changes. The longer journal is written aside first, and is renamed into place afterwards.
So after a kill between the two, the link shows which of the journals is true.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .._base.files import children, link, link_target, read_json, read_text, write_text
from .._base.layout import Prefix, newer_format
from .._base.records import load, now, plain
from .history import DEFAULT, ClassState, Entry, is_fixed, is_variant, states_of
from .release import version_of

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
    """A damaged line is passed over, and stays in the file. The links make up for it."""
    entries = []
    for line in text.splitlines():
        with contextlib.suppress(ValueError, TypeError):
            entries.append(load(Entry, json.loads(line)))
            if entries[-1].format > Entry.format:
                raise newer_format(str(prefix.journal), entries[-1].format)
    return entries


def _extended(text: str, entries: Iterable[Entry]) -> str:
    lines = text.splitlines()
    for entry in entries:
        lines.append(json.dumps({"sequence": len(lines) + 1, **plain(replace(entry, time=now()))}))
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
            entries = _of_format_1(folder, entry) if is_variant(name) and not known.count else [entry]
            state = state.after(*entries)
            yield from entries


def _of_format_1(folder: Path, found: Entry) -> Sequence[Entry]:
    """It kept the release before, the time of the latest change, and whether that was rolled back."""
    other, record = _target(folder / f".previous-{found.name}"), read_json(folder / f".switched-{found.name}")
    last = replace(found, before=other, change=str(record.get("change", "")))
    if not other:
        return [last]
    return [replace(found, after=other), replace(last, action="rollback") if record.get("rolled_back") else last]
