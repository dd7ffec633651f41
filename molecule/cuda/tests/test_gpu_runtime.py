"""Official wheels with their real CUDA libraries. The GPU is a stand-in: an nvidia-smi with no driver behind it."""

import json

import pytest

GPU = {
    "tensorflow_origin": "pypi",
    "tensorflow_accept_nvidia_licenses": True,
    "tensorflow_nvidia_mirror": "file:///no-such-mirror",
}
# TensorFlow opens each by name, as here.
OPEN = "import ctypes, os, sys; [ctypes.CDLL(name) for name in sys.argv[1:]]; print(os.environ['XLA_FLAGS'])"


def pretend_gpu(node, driver):
    script = f"#!/bin/sh\necho 'GPU-0, NVIDIA A100, {driver}, 40960, Disabled, 8.0'"
    node.check_output("echo %s > /usr/local/bin/nvidia-smi && chmod +x /usr/local/bin/nvidia-smi", script)


def doctor(node, variables=""):
    done = node.run(f"{variables} /opt/tensorflow/bin/tensorsmith doctor --json")
    report = json.loads(done.stdout)
    assert done.rc == (not report["passed"])
    return {check["name"]: check["detail"] for check in report["checks"] if not check["passed"]}


@pytest.mark.parametrize(
    ("version", "libraries", "old_driver"),
    [
        ("2.22", "libcudart.so.12 libcublas.so.12 libcudnn.so.9", "470.57.02"),
        ("2.11", "libcudart.so.11.0 libcublas.so.11 libcudnn.so.8", "418.39"),
    ],
    ids=["libraries-from-wheels", "libraries-from-conda-forge"],
)
def test_an_official_wheel_finds_its_libraries_and_never_passes_on_the_cpu(bare, version, libraries, old_driver):
    root, user = bare.node("bare"), bare.node("bare", "scientist")
    settings = {**GPU, "tensorflow_version": version}
    bare.play("site.yml", tensorflow_cuda=True, **settings)
    assert bare.play("site.yml", tensorflow_cuda=True, **settings).changed("bare") == 0
    flags = user.check_output(f". /opt/tensorflow/activate && XLA_FLAGS=--own python -c %s {libraries}", OPEN)
    data_dir, own = flags.removeprefix("--xla_gpu_cuda_data_dir=").split()
    assert (own, root.file(f"{data_dir}/nvvm/libdevice/libdevice.10.bc").exists) == ("--own", True)
    assert doctor(user) == {}

    pretend_gpu(root, old_driver)
    assert f"driver {old_driver} is too old" in doctor(user)["driver"]
    pretend_gpu(root, "590.48.01")
    assert list(doctor(user, "CUDA_VISIBLE_DEVICES=")) == ["visibility", "gpu"]
    live = root.check_output("readlink -f /opt/tensorflow/nodes/bare/default")
    assert "would fall back to the CPU" in bare.play("site.yml", succeeds=False, **settings).words
    assert root.check_output("readlink -f /opt/tensorflow/nodes/bare/default") == live

    root.check_output("find /opt/tensorflow/releases /opt/tensorflow/tools -name 'libcufft.so*' -delete")
    assert "libcufft.so is in none of" in doctor(user)["cuda libraries"]
