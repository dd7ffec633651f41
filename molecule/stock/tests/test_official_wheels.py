"""`tensorsmith inspect`, as installed on the node, on official wheels of three eras and on Intel's."""

import json
import subprocess

import pytest
from lab.wheels import official_wheel

COMMAND = "/home/scientist/.local/opt/tensorflow/bin/tensorsmith"
# From upstream's table of tested builds, its .bazelrc, and readelf.
KNOWN = {
    "tensorflow-gpu==1.15.5 3.7": {
        "compiler": "GCC 7.3.1",
        "cxx_abi": "libstdc++, old ABI",
        "onednn": "contractions",
        "cuda": "10.0",
        "cudnn": "7",
        "capabilities": ["3.5", "3.7", "5.2", "6.0", "6.1", "7.0"],
    },
    "tensorflow==2.14.1 3.11": {
        "compiler": "Clang 16.0.6",
        "cxx_abi": "libstdc++, C++11 ABI",
        "glibc": "2.17",
        "onednn": "threadpool",
        "cuda": "11.8",
        "tensorrt": True,
    },
    "tensorflow==2.22.0 3.11": {
        "compiler": "Clang 18.1.8",
        "glibc": "2.27",
        "onednn": "threadpool",
        "cuda": "12.5.1",
        "capabilities": ["6.0", "7.0", "8.0", "8.9", "9.0"],
    },
    "intel-tensorflow==2.14.0 3.11": {"onednn": "openmp", "cuda": ""},
}


@pytest.mark.parametrize("wheel", KNOWN)
def test_inspect_is_right(lab, wheel):
    with official_wheel(*wheel.split()).open("rb") as content:
        subprocess.run(
            ["ssh", "-F", lab.state / "ssh_config", "node", "cat >/var/tmp/a.whl"], stdin=content, check=True
        )
    facts = json.loads(lab.node("node", "scientist").check_output(f"{COMMAND} inspect --json /var/tmp/a.whl"))
    assert {key: facts[key] for key in KNOWN[wheel]} == KNOWN[wheel]
    assert facts["xla"]
    assert "avx" in facts["required_instructions"]
    assert not {"avx2", "fma", "avx512f"} & set(facts["required_instructions"])
    assert "avx2" in facts["dispatched_instructions"]
