"""A site's index that holds only what the site asked for. uv is real, and the wheels are empty stand-ins."""

import shutil
import sys
import zipfile
from dataclasses import replace

import pytest
import uv
from _base.context import Context
from _base.errors import Failure
from _base.files import read_json, write_text
from _base.layout import Prefix
from _plan.downloads import Target
from _release.install import InstallRequest, install, with_requirements_beside
from _release.release import MANIFEST, ReleaseSpec
from _supply import wheels
from _tools.installers import Installers

SPEC = ReleaseSpec("tflite_runtime", "2.14.0", sys._base_executable)
TARGET = Target("x86_64", "2.36", "conda-forge")


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Adds a package to the index, which starts with TensorFlow Lite alone."""

    def add(name, version):
        stem, home = f"{name}-{version}", tmp_path / "simple" / name.replace("_", "-")
        write_text(home / "index.html", f'<a href="{stem}-py3-none-any.whl">{stem}-py3-none-any.whl</a>')
        with zipfile.ZipFile(home / f"{stem}-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{stem}.dist-info/RECORD", "")

    add("tflite_runtime", "2.14.0")
    monkeypatch.setattr("_tools.clients.pip_options", lambda _environ: {})
    for name in ("UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_CONFIG_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("UV_DEFAULT_INDEX", (tmp_path / "simple").as_uri())
    return add


@pytest.fixture(params=["on the node", "on the controller"])
def packages(request, tmp_path):
    def installed(spec):
        prefix = Prefix(tmp_path / "prefix")
        prefix.claim()
        prefix.tools.mkdir(exist_ok=True)
        shutil.copy(uv.find_uv_bin(), prefix.tools / "uv")
        install(InstallRequest(spec), Installers(prefix, Context()))
        return sorted(read_json(prefix.release(spec.name) / MANIFEST)["packages"])

    def resolved(spec):
        def resolve(beside):
            return wheels.resolve([spec.main_requirement(), *beside], (), "3.11", TARGET, tmp_path)

        return sorted(pin.partition("==")[0] for pin in with_requirements_beside(spec, resolve))

    return installed if request.param == "on the node" else resolved


def test_a_release_has_pip_where_the_index_has_it(index, packages):
    index("pip", "25.0")
    assert packages(SPEC) == ["pip", "tflite-runtime"]


def test_a_release_does_without_pip_where_the_index_lacks_it(index, packages):
    assert packages(SPEC) == ["tflite-runtime"]


@pytest.mark.parametrize("name", ["pip", "pandas"])
def test_a_package_that_the_site_asked_for_must_be_there(index, packages, name):
    with pytest.raises(Failure, match=f"{name} was not found"):
        packages(replace(SPEC, pip_packages=(name,)))
