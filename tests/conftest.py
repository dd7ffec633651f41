import dataclasses
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import ansible_collections.tensorsmith.hpc.plugins as plugins
import pytest
from hypothesis import HealthCheck, settings

# A short name for the tests to import from. Submodules keep their real names, so there is one copy of each.
for _kind in ("module_utils", "plugin_utils"):
    for _file in sorted(Path(plugins.__path__[0], _kind).glob("_*/*.py")):
        _name = f"{_file.parent.name}.{_file.stem}".removesuffix(".__init__")
        __import__(f"{plugins.__name__}.{_kind}.{_name}")
        sys.modules[_name] = sys.modules[f"{plugins.__name__}.{_kind}.{_name}"]

# tests/promises is never edited, so it uses the private names that the code had at the first release.
for _then, _now in {
    "_command.dispatch": "_cli.dispatch",
    "_command.main": "_cli.main",
    "_plan.needs": "_plan.downloads",
    "_tuning.profiles": "_release.profiles",
    "_upkeep.holdings": "_upkeep.prefix_state",
}.items():
    sys.modules[_then] = sys.modules[_now]
for _module, _then, _now in (
    ("_plan.needs", "needs_of", "downloads_of"),
    ("_release.activation", "Request", "ActivateRequest"),
    ("_release.release", "Spec", "ReleaseSpec"),
):
    setattr(sys.modules[_module], _then, getattr(sys.modules[_module], _now))


def _find_holdings(prefix, hostname):
    """What a survey reads of a prefix today, in the shape that it had then."""
    variants = [
        SimpleNamespace(
            node_class=node_class,
            live=release,
            switch=state.switches[name],
            versions={each.partition("@")[2]: to for each, to in state.links.items() if each.startswith(f"{name}@")},
        )
        for node_class, state in sys.modules["_release.journal"].read_states(prefix).items()
        for name, release in state.live.items()
    ]
    found = sys.modules["_upkeep.prefix_state"].read_prefix_state(prefix, hostname)
    return SimpleNamespace(**vars(found), variants=variants)


sys.modules["_upkeep.holdings"].find_holdings = _find_holdings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Relative paths, such as the report folder's, must not land in the checkout."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")


@pytest.fixture
def site(tmp_path, monkeypatch):
    import prefixes

    prefixes.stand_in(monkeypatch)
    return prefixes.Site(tmp_path)


@pytest.fixture
def lower(monkeypatch):
    """Lowers a limit for one test."""
    from _base import limits

    return lambda name, most: monkeypatch.setattr(limits, name, dataclasses.replace(getattr(limits, name), most=most))
