"""The tree reader, the known fixes and configure, against real source trees of any era.

Set TENSORSMITH_TREES to a folder of unpacked trees. They are configured in place.
"""

import os
import sys
from pathlib import Path

import pytest
from _base.context import Context
from _build.configure import RC_FILE, configure, read_back
from _build.options import Options
from _build.workspace import Request
from _provision.bazels import launcher_header
from _source.tree import read_folder

FOLDER = os.environ.get("TENSORSMITH_TREES")
pytestmark = pytest.mark.skipif(not FOLDER, reason="TENSORSMITH_TREES names no folder of TensorFlow source trees")


@pytest.mark.parametrize("xla", [True, False])
@pytest.mark.parametrize("root", sorted(Path(FOLDER).iterdir()) if FOLDER else [None], ids=str)
def test_configure_does_as_asked(root, xla, tmp_path):
    tree = read_folder(root)
    # A stand-in, since the oldest Bazels are not on conda-forge. configure asks it only for its version.
    bazel = tmp_path / "bazel"
    answer = f'[ "$1" = --version ] && echo bazel {tree.bazel_tested} || echo Build label: {tree.bazel_tested}\n'
    bazel.write_text(launcher_header(tree.bazel_tested) + answer)
    bazel.chmod(0o755)
    options = Options(xla=xla, system_libs=tree.system_libs[:2])
    request = Request(str(root), str(bazel), sys.executable, options, "/usr/bin/gcc", str(tmp_path / "work"))
    assert configure(request, Context()).changed
    assert read_back((root / RC_FILE).read_text(), tree.version)["xla"] == ("on" if xla else "off")
    assert not configure(request, Context()).changed
