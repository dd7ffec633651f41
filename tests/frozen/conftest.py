"""A real release with both engines, and a user's environment on top of it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from fleet import ROOT

collect_ignore = ["inside"]  # those tests need TensorFlow, so test_in_a_release.py runs them in the release


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """The folder of the user's environment."""
    folder = tmp_path_factory.mktemp("frozen")
    settings = {
        "tensorflow_prefix": str(folder / "prefix"),
        "tensorflow_report_dir": str(folder / "reports"),
        "tensorflow_engines": ["litert", "openvino"],
        "tensorflow_cuda": False,
    }
    playbook = Path(sys.executable).with_name("ansible-playbook")
    for command in (
        [playbook, "site.yml", "-i", "cluster", "-e", json.dumps(settings)],
        [folder / "prefix/bin/tensorsmith", "venv", folder / "own"],
        [folder / "own/bin/pip", "install", "pytest"],
        [folder / "own/bin/pip", "install", "--no-deps", "tf_keras==2.22.*"],
    ):
        done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    return folder / "own"


@pytest.fixture
def shell(environment):
    """Runs a command as a user does who has activated the release, and unless told otherwise their environment."""

    def run(command, own=True):
        scripts = [environment.parent / "prefix/activate", *([environment / "bin/activate"] if own else [])]
        start = " && ".join(f". {each}" for each in scripts)
        env = {**os.environ, "KERAS_HOME": os.getcwd()}
        return subprocess.run(f"{start} && {command}", shell=True, env=env, capture_output=True, text=True)

    return run
