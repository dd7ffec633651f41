"""Our reading of a real GPU, against what its driver does. None of this needs TensorFlow or a network."""

import contextlib
import glob
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from _base.checks import Check
from _base.errors import Busy
from _base.process import attempt, clean_environment
from _base.versions import series
from _host.elf import Library
from _inputs.compatibility import catalog
from _nvidia import devices, gpu_checks
from _nvidia.build_flags import capability_list, expected_code
from _nvidia.cuda_stack import CudaStack
from _nvidia.devices import visible_gpus
from _nvidia.fatbins import read_gpu_code
from _nvidia.find_toolkits import probe
from _nvidia.gpu_checks import device_links, library_link
from _nvidia.gpu_code import loads_on
from _serving.launcher import launcher
from fleet import ROOT
from stand_ins import write

pytestmark = pytest.mark.skipif(not glob.glob("/dev/nvidia[0-9]*"), reason="needs an NVIDIA GPU")
NVCC = shutil.which("nvcc", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")
needs_nvcc = pytest.mark.skipif(not NVCC, reason="needs CUDA's compiler")

# Says which GPU it is on, and what that computed.
PROGRAM = r"""
#include <cstdio>
__global__ void twice(float *x) { *x *= 2; }
int main() {
    float value = 21, *there;
    cudaDeviceProp gpu;
    int count = 0;
    if (cudaGetDeviceCount(&count) || cudaGetDeviceProperties(&gpu, 0) || cudaMalloc(&there, sizeof value)) return 1;
    cudaMemcpy(there, &value, sizeof value, cudaMemcpyHostToDevice);
    twice<<<1, 1>>>(there);
    cudaMemcpy(&value, there, sizeof value, cudaMemcpyDeviceToHost);
    printf("%d %d.%d %g", count, gpu.major, gpu.minor, value);
}
"""


@pytest.fixture(scope="module")
def found():
    return devices.find_devices()


def compiled(capabilities, version="2.20.0"):
    """As TensorFlow's build reads our list: machine code for each, and PTX too for one that says compute."""
    tree = catalog().releases[series(version)].expected_tree(version)
    flags = []
    for kind, number in (each.split("_") for each in capability_list(tree, capabilities).split(",")):
        flags += [f"-gencode=arch=compute_{number},code={code}_{number}" for code in {"sm", kind}]
    Path("program.cu").write_text(PROGRAM)
    # TensorFlow is linked by the host's linker. A device link would add a second, empty fat binary.
    subprocess.run([NVCC, *flags, "--no-device-link", "program.cu", "-o", "program"], check=True)
    return Path("program").absolute()


def on(selector, program):
    """In the environment that verification has."""
    return attempt([program], {**clean_environment(), "CUDA_VISIBLE_DEVICES": selector}, timeout=300).stdout.split()


def plan(*settings):
    command = ["ansible-playbook", "tensorsmith.hpc.plan", "-i", "cluster", f"-etensorflow_report_dir={Path.cwd()}"]
    command += [f"-etensorflow_{each}" for each in (f"prefix={Path.cwd()}/prefix", *settings)]
    done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert Path("plan.json").exists(), done.stdout + done.stderr
    return json.loads(Path("plan.json").read_text())


def test_nvidia_smi_and_the_drivers_library_agree(found):
    assert not found.fault and found.gpus and all(gpu.memory_mib for gpu in found.gpus)
    assert devices._capabilities_from_driver() == [gpu.capability for gpu in found.gpus]


def test_jobs_find_each_gpu_by_its_number_and_by_its_uuid(found):
    assert list(visible_gpus({})) == [str(number) for number in range(len(found.gpus))]
    first = found.gpus[0].uuid
    assert visible_gpus({"CUDA_VISIBLE_DEVICES": first}) == {first: visible_gpus({})["0"]}


def test_the_plan_is_for_this_gpu(found):
    assert "licences" in plan()["problems"][0]["problem"]
    made = plan("accept_nvidia_licenses=true", "origin=source", "version=2.20.0")
    assert made["classes"][0]["name"].endswith("sm" + found.capabilities[-1].replace(".", ""))
    assert made["builds"][0]["capabilities"] == list(found.capabilities)
    chain = CudaStack(
        made["builds"][0]["cuda"], "9", catalog().cuda[made["builds"][0]["cuda"]].driver, found.capabilities
    )
    links = device_links(chain, expected_code("2.20.0", found.capabilities), found)
    assert [(link.name, link.passed) for link in links] == [("driver", True), ("capability", True)]


@needs_nvcc
def test_each_selector_gives_one_device_that_computes_and_none_hides_them_all(found):
    program = compiled(found.capabilities)
    for selector in found.selectors:
        count, capability, value = on(selector, program)
        assert (count, value) == ("1", "42") and capability in found.capabilities
    assert on("", program) == []


@needs_nvcc
@pytest.mark.parametrize("capabilities", ["8.0", "7.5 8.6", "8.0 9.0", "9.0", "8.0 10.0", "10.0", "9.0 12.0"])
@pytest.mark.parametrize("version", ["2.7.4", "2.20.0"])
def test_a_gpu_runs_the_builds_that_we_say_it_runs_and_no_other(found, capabilities, version):
    known = subprocess.check_output([NVCC, "--list-gpu-code"], text=True).split()
    if any(f"sm_{each.replace('.', '')}" not in known for each in capabilities.split()):
        pytest.skip("this nvcc does not know that capability")
    program = compiled(capabilities.split(), version)
    _count, capability, value = on(found.selectors[0], program)
    assert (value == "42") == loads_on(expected_code(version, capabilities.split()), capability)
    assert (value == "42") == loads_on(read_gpu_code([Library(program)]), capability)


@needs_nvcc
def test_the_sites_toolkit_is_read_as_its_compiler_names_it():
    toolkit = probe("cuda", str(Path(NVCC).resolve().parents[1]))
    assert toolkit.complete and f"release {toolkit.version}," in subprocess.check_output([NVCC, "-V"], text=True)


def test_nvidias_python_packages_load_by_the_library_path_that_we_make(found):
    folders = sorted(folder for site in sys.path for folder in glob.glob(f"{site}/nvidia/*/lib"))
    if not any(glob.glob(f"{folder}/libcudnn.so.*") for folder in folders):
        pytest.skip("needs NVIDIA's Python packages of CUDA's libraries and cuDNN")
    chain, env = CudaStack("", "", ""), {**clean_environment(), "LD_LIBRARY_PATH": ":".join(folders)}
    link = library_link(chain, Path(sys.executable), folders, env)
    assert link.passed, link.detail
    without = [folder for folder in folders if "cudnn" not in folder]
    assert "libcudnn.so is in none" in library_link(chain, Path(sys.executable), without, env).detail


HOLD = """
import ctypes, sys
cuda, context, memory = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
status = cuda.cuInit(0) or cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0)
status = status or cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(int(sys.argv[1]) << 20))
name = ctypes.c_char_p()
cuda.cuGetErrorName(status, ctypes.byref(name))
print(name.value.decode(), flush=True)
sys.stdin.read()
"""


@contextlib.contextmanager
def job_holding(gpu, mebibytes):
    command, env = [sys.executable, "-c", HOLD, str(mebibytes)], {**os.environ, "CUDA_VISIBLE_DEVICES": gpu.uuid}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        yield job.stdout.readline().strip()


def test_a_gpu_that_a_job_has_filled_puts_verification_off(found, monkeypatch):
    (gpu,) = found.gpus if len(found.gpus) == 1 else pytest.skip("needs a node with one GPU")
    monkeypatch.setattr(gpu_checks, "PATIENCE_SECONDS", 1)
    monkeypatch.setattr(gpu_checks, "library_link", lambda *_: Check("cuda libraries", True, ""))
    assert (found.free, gpu.in_use) == ([gpu.uuid], False)
    with job_holding(gpu, gpu.memory_mib // 4):
        assert [(each.in_use, each.busy) for each in devices.find_devices().gpus] == [(True, "")]
    with job_holding(gpu, gpu.memory_mib - 2500) as first, job_holding(gpu, 4000) as second:
        assert (first, second) == ("CUDA_SUCCESS", "CUDA_ERROR_OUT_OF_MEMORY")
        with pytest.raises(Busy, match="MiB of it are free"):
            chain = CudaStack("12.5", "9", "525.60", found.capabilities)
            gpu_checks.gpu_checks(
                chain, expected_code("2.20.0", found.capabilities), Path(sys.executable), (), {}, True, pytest.fail
            )
    assert devices.find_devices().free == [gpu.uuid]


def test_the_launcher_tells_the_capability_with_and_without_nvidia_smi(found, tmp_path):
    def flags():
        functions = launcher(str(tmp_path)).rpartition("\n}\n")[0] + "\n}"
        return subprocess.check_output(["sh", "-c", f"{functions}\ngpu_flags"], text=True).split()

    assert sorted(set(flags())) == [f"sm{each.replace('.', '')}" for each in found.capabilities]
    if not any("Model:" in path.read_text() for path in Path("/proc/driver/nvidia/gpus").glob("*/information")):
        pytest.skip("this sandbox hides the driver's files under /proc")
    names = "".join(sorted({f"{gpu.name}\n" for gpu in found.gpus}))
    write(tmp_path / "live/class", {".gpus": names, ".needs": "system\nsm11\n"})
    assert flags() == ["sm11"]
