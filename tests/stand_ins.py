"""Stand-ins for source trees and GPU toolkits: the files that tell a version, laid out as the real ones are."""

import subprocess
import zipfile


def write(root, files):
    """A value that starts with `->` makes a link."""
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("->"):
            path.symlink_to(text[2:])
        else:
            path.write_text(text)
            path.chmod(0o755)
    return root


def defines(prefix, version, names=("MAJOR", "MINOR", "PATCH")):
    return "".join(f"#define {prefix}_{name} {part}\n" for name, part in zip(names, version.split("."), strict=True))


def cudnn_header(version):
    return defines("CUDNN", version, ("MAJOR", "MINOR", "PATCHLEVEL"))


def cudnn_library(path, cuda_number):
    """A real shared library, which says which CUDA it is for as cuDNN does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    code = f"long cudnnGetCudartVersion(void) {{ return {cuda_number}; }}"
    subprocess.run(["gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", path], input=code, text=True, check=True)


def cuda_files(major=10, minor=1):
    version = f"{major}.{minor}"
    libraries = ("cudart", "cupti", "cublas", "cusolver", "curand", "cufft", "cusparse")
    return {
        "include/cuda.h": f"#define CUDA_VERSION {major * 1000 + minor * 10}\n",
        "include/cublas_api.h": defines("CUBLAS_VER", f"{version}.0"),
        **{f"include/{name}.h": "" for name in ("cupti", "nvml", "cusolver_common", "curand", "cufft", "cusparse")},
        **{f"lib64/lib{name}.so.{version}": "" for name in libraries},
        "bin/nvcc": f"#!/bin/sh\necho 'Cuda compilation tools, release {version}, V{version}.243'\n",
        "nvvm/libdevice/libdevice.10.bc": "",
    }


def tensorrt_files(version="6.0.1"):
    return {
        "include/NvInferVersion.h": defines("NV_TENSORRT", version),
        "include/NvInfer.h": "",
        f"lib/libnvinfer.so.{version}": "",
    }


def local_cuda(folder):
    toolkits = {
        "cuda": cuda_files(),
        "cudnn": {"include/cudnn.h": cudnn_header("7.6.5"), "lib64/libcudnn.so.7": ""},
        "tensorrt": tensorrt_files(),
    }
    return {name: str(write(folder / name, files)) for name, files in toolkits.items()}


def computecpp(folder):
    return str(write(folder / "ComputeCpp-CE-1.1.6", {"lib/libComputeCpp.so": "", "bin/compute++": ""}))


def write_tree(root, version="2.14.1", files=None):
    """A stand-in for a source tree: only the marks that the tree reader looks for."""
    major, minor, patch = version.split(".")
    header = f"#define TF_MAJOR_VERSION {major}\n#define TF_MINOR_VERSION {minor}\n#define TF_PATCH_VERSION {patch}\n"
    defaults = {
        "configure.py": "# TF_NEED_CLANG\n",
        ".bazelversion": "6.1.0\n# a comment",
        ".bazelrc": "build:monolithic --define a=b\ncommon:nogcp --define c=d\n",
        "tensorflow/core/public/version.h": header,
        "tensorflow/op.cc": "one\ntwo\nthree\n",
        "requirements_lock_3_11.txt": "",
    }
    for name, text in {**defaults, **(files or {})}.items():
        if text is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
    return root


CODE = """
#include <string>
namespace tflite { void scale(float *__restrict x, const float *y, int n, const std::string &) {
  for (int i = 0; i < n; i++) x[i] = x[i] * y[i] + __builtin_floorf(y[i]); } }
namespace tflite { __attribute__((target("avx512f,prefer-vector-width=512")))
  void scale_avx512(float *__restrict x, const float *y, int n) { for (int i = 0; i < n; i++) x[i] *= y[i]; } }
__attribute__((constructor)) static void never() { __builtin_trap(); }
"""


def small_wheel(folder, *flags, name="tflite_runtime", platform="linux_x86_64"):
    """A stand-in for a wheel, around a real library that would crash whoever loaded it."""
    folder.mkdir(exist_ok=True)
    command = ["g++", "-shared", "-fPIC", "-O3", "-ffast-math", *flags, "-x", "c++", "-", "-o", folder / "lib.so"]
    subprocess.run(command, input=CODE, text=True, check=True)
    path = folder / f"{name}-2.14.1-cp311-cp311-{platform}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.write(folder / "lib.so", "tflite_runtime/_pywrap_tensorflow_interpreter_wrapper.so")
        wheel.writestr("x.dist-info/METADATA", f"Name: {name}\nVersion: 2.14.1\n")
        wheel.writestr("x.dist-info/WHEEL", f"Tag: cp311-cp311-{platform}\n")
    return path
