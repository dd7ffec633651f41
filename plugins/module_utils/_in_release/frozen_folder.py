"""The files of a frozen model's folder. Runs inside a release, on Python 3.7 too.

`engine` in the description is what a loader without guards may use, so `freeze` always writes `tf` there. A faster
engine stands under `guarded`, with the conditions under which it was proven.
"""

from __future__ import annotations

import json
import os
from typing import Any

DESCRIPTION = "engine.json"
FORMAT = 1
GRAPH_FILE = "frozen_graph.pb"


def describe(folder: str) -> dict[str, Any]:
    if not os.path.exists(os.path.join(folder, DESCRIPTION)):
        raise FileNotFoundError(f"{folder} has no {DESCRIPTION}. Make it with: tensorsmith freeze MODEL FOLDER")
    with open(os.path.join(folder, DESCRIPTION), encoding="utf-8") as stream:
        about: dict[str, Any] = json.load(stream)
    if about["format"] > FORMAT:
        raise ValueError(f"A newer Tensorsmith wrote {folder}. Load a newer module, or freeze the model again.")
    if "ordered" not in about:
        about["ordered"] = _order_was_recorded(folder, list(about["inputs"]))
    return about


def write_description(folder: str, about: dict[str, Any]) -> None:
    with open(os.path.join(folder, DESCRIPTION), "w", encoding="utf-8") as stream:
        json.dump(about, stream)


def engine_folder(engine: str, precision: str) -> str:
    """Each engine's files are in a folder of their own, so that a loser is easily removed."""
    return f"{engine}-{precision}"


def write_changes(folder: str, engine: str, precision: str, changes: dict[str, Any]) -> None:
    """Notes what the description would need for this engine to be used."""
    os.makedirs(os.path.join(folder, engine_folder(engine, precision)), exist_ok=True)
    write_description(os.path.join(folder, engine_folder(engine, precision)), changes)


def read_changes(folder: str, engine: str, precision: str) -> dict[str, Any]:
    if (engine, precision) == ("tf", "full"):
        return {}
    with open(os.path.join(folder, engine_folder(engine, precision), DESCRIPTION), encoding="utf-8") as stream:
        return dict(json.load(stream))


def require_unchanged(folder: str, about: dict[str, Any]) -> None:
    """Files are opened when they are first needed, and by then the folder may hold another model."""
    if describe(folder).get("id") != about.get("id"):
        raise RuntimeError(f"{folder} has been replaced since this model was loaded. Load it again.")


def _order_was_recorded(folder: str, names: list[str]) -> bool:
    """A description that does not say lists its inputs alphabetically wherever their order was unknown.

    It was always known for Keras's exports, which are the only folders with an index of variables.
    """
    is_export = os.path.exists(os.path.join(folder, "variables", "variables.index"))
    return len(names) == 1 or names != sorted(names) or is_export
