"""A GPU build, as far as it goes with no GPU and no GitHub."""

import re
import shlex

import pytest
import yaml
from conftest import ROOT

CUDA, CUDNN = "/opt/tensorflow/tools/cuda/12.2", "/opt/tensorflow/tools/cudnn/8.9-cuda12"
CONFIGURE = {
    "source": "/var/tmp/source",
    "python": "/usr/bin/python3",
    "compiler": "/usr/bin/gcc-12",
    "toolkits": {"cuda": CUDA, "cudnn": CUDNN},
}


@pytest.fixture(scope="module")
def planned(lab):
    """site.yml's own GPU build. It must get as far as Bazel's analysis, which stops at the first missing download."""
    recipe = yaml.safe_load((ROOT / "molecule/lab/vars/offline_build.yml").read_text())
    settings = {
        **recipe,
        "tensorflow_package": "tensorflow",
        "tensorflow_compiler": "gcc",
        "tensorflow_cuda": True,
        "tensorflow_cuda_capabilities": "8.0,9.0",
        "tensorflow_cuda_version": "12.2",
    }
    run = lab.play("playbooks/build.yml", succeeds=False, **settings)
    assert "Bazel failed with status 1" in run.output, run.output
    assert "local_config_cuda" not in run.output
    return lab.plan()["builds"][0]


def test_configure_wrote_the_real_toolkits_and_the_capabilities(lab):
    rc = lab.node("node").file("/var/tmp/source/.tf_configure.bazelrc").content_string
    for line in (
        'TF_CUDA_VERSION="12.2"',
        'TF_CUDNN_VERSION="8"',
        'CAPABILITIES="sm_80,sm_90"',  # In this release, asking for PTX would displace the machine code.
        "build --config=cuda\n",
    ):
        assert line in rc


def test_nvcc_compiles_a_kernel_for_the_planned_capabilities(lab, planned):
    assert (planned["cuda"], planned["cudnn"], planned["capabilities"]) == ("12.2", "8.9", ["8.0", "9.0"])
    listing = lab.node("node").check_output(
        f"{CUDA}/bin/cuobjdump --list-elf /var/tmp/tensorsmith-root/{planned['key']}/tmp/kernel-check.o"
    )
    assert re.findall(r"sm_(\d+)\.cubin", listing) == ["80", "90"]


def test_the_trees_own_repository_rule_accepts_the_toolkits(lab, planned):
    node, work = lab.node("node"), f"/var/tmp/tensorsmith-root/{planned['key']}"
    words = shlex.split(node.file(f"{work}/build.log").content_string.splitlines()[0])[1:-2]
    targets = [
        "@local_config_cuda//cuda:cudart",
        "@local_config_cuda//cuda:cudnn",
        "@local_config_cuda//cuda:cudnn_header",
    ]
    script = shlex.join([words[0], "--batch", *words[1:], *targets])
    done = lab.offline("node", f"cd {work}/source && {script}")
    assert done.succeeded, done.stderr
    header = node.check_output(f"cat {work}/bazel/*/external/local_config_cuda/cuda/cuda/cuda_config.h")
    assert "#define TF_CUDA_COMPUTE_CAPABILITIES 80, 90" in header


def test_a_program_links_against_cudnn_and_runs(lab):
    code = '#include <cudnn.h>\n#include <stdio.h>\nint main() { printf("%zu", cudnnGetVersion()); }'
    node = lab.node("node")
    node.check_output(
        f"echo %s > v.cu && {CUDA}/bin/nvcc -ccbin gcc-12 v.cu -I{CUDNN}/include -L{CUDNN}/lib -lcudnn -o v", code
    )
    assert node.check_output(f"LD_LIBRARY_PATH={CUDNN}/lib ./v") == "8907"


def test_a_capability_that_configure_replaces_silently_is_caught(lab):
    bazel = lab.node("node").check_output("echo /opt/tensorflow/tools/bazel/*/bazel")
    arguments = {**CONFIGURE, "bazel": bazel, "options": {"cuda_capabilities": ["2.0"]}}
    run = lab.tasks("node", [{"tensorsmith.hpc.tensorflow_configure": arguments}], succeeds=False)
    assert "TF_CUDA_COMPUTE_CAPABILITIES is '3.5,7.0', not 'sm_20'" in run.words


def test_the_real_cudnn_is_refused_for_another_cuda(lab):
    run, _ = lab.role("node", "cudnn", succeeds=False, path=CUDNN, cuda="11.8")
    assert "is cuDNN 8.9.7 for CUDA 12." in run.words


def test_the_survey_finds_a_sites_toolkits(lab):
    site = {"tensorflow_cuda_path": CUDA, "tensorflow_cudnn_path": CUDNN, "tensorflow_prefix": "/opt/other"}
    lab.play(
        "playbooks/plan.yml",
        tensorflow_version="2.16",
        tensorflow_cuda=True,
        tensorflow_cuda_capabilities="9.0",
        **site,
    )
    assert (lab.plan()["builds"][0]["cuda"], lab.plan()["builds"][0]["cudnn"]) == ("12.2", "8.9")
