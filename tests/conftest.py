import dataclasses
import os
import sys
from pathlib import Path

import ansible_collections.tensorsmith.hpc.plugins as plugins
import pytest
from hypothesis import HealthCheck, settings

# A short name for the tests to import from. Submodules keep their real names, so there is one copy of each.
for _kind in ("module_utils", "plugin_utils"):
    for _file in sorted(Path(plugins.__path__[0], _kind).glob("_*/*.py")):
        _name = f"{_file.parent.name}.{_file.stem}".removesuffix(".__init__")
        __import__(f"{plugins.__name__}.{_kind}.{_name}")
        sys.modules[_name] = sys.modules[f"{plugins.__name__}.{_kind}.{_name}"]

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
