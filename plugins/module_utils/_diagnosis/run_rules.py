"""Failures while TensorFlow is installed, imported and run."""

from __future__ import annotations

from .rules import FAILED, NO_GPU, Match, Role, Rule, signs

_GPU_EXPECTED = Match(
    (
        "could not satisfy explicit device specification",
        "cannot assign a device for operation",
        "explicitly assigned to ... gpu",
        "gpu device not found",
        "*error: ... no gpu",
        "*error: ... no gpus",
        "*error: ... gpu ... not available",
        "*error: ... gpu ... unknown device",
        "*error: ... gpu required",
    )
)
_GPU_MEMORY = (
    "gpu-oom",
    "The GPU's memory is used up, by this process or by another.",
    "Use a smaller batch or model, and look for other processes with nvidia-smi. Processes that share a GPU need "
    "TF_FORCE_GPU_ALLOW_GROWTH=true.",
)
_NO_GPU_WORK = ("gpu-unused", "no-gpu-visible", "cuda-init", "cudnn-init")

RUN_RULES = (
    Rule(
        "hermetic-python-wrong",
        "The wheel is for another Python or platform. A build uses its own default Python unless it is told otherwise.",
        "Compare the wheel's tag with `pip debug --verbose`. Install with that Python, or build again with "
        "HERMETIC_PYTHON_VERSION (tensorflow_python) set.",
        signs("is not a supported wheel on this platform", "wheel is compatible with ... but you"),
    ),
    Rule(
        "pip-unresolved",
        "No set of packages meets the requirements for this Python and platform.",
        "Check the versions in tensorflow_pip_packages, and that the release supports this Python.",
        signs(
            "no matching distribution found",
            "could not find a version that satisfies",
            "resolutionimpossible",
            "no solution found when resolving",
        ),
    ),
    Rule(
        "illegal-instruction",
        "The code was compiled for a newer CPU than this node's.",
        "Build for this node's CPU, or for the oldest that will run it (tensorflow_march), not with -march=native "
        "on another machine.",
        (
            Match(("compiled to use ... instructions, but these ... available on your machine",)),
            Match(("illegal instruction", "signals.sigill", "signal sigill", "(sigill)"), unless=("cuda",)),
        ),
    ),
    Rule(
        "glibc-too-old",
        "The binary was built on a newer distribution than this node runs.",
        "Build on the oldest distribution that will run it, or use a container. Never replace the node's glibc.",
        signs("version ... glibc_ ... not found"),
    ),
    Rule(
        "libstdcxx-run",
        "The C++ runtime that was loaded, which the line names, is older than that of the build's compiler.",
        "Put the compiler's libstdc++ first: load its module, or update or leave the conda environment that has "
        "the old one.",
        signs("glibcxx_ ... not found", "cxxabi_ ... not found"),
    ),
    Rule(
        "cudnn-mismatch",
        "The cuDNN that was loaded is older than the build's, or of another major version.",
        "Put a cuDNN of the same major version, and no lower a minor one, first on LD_LIBRARY_PATH "
        "(tensorflow_cudnn_version).",
        signs("loaded runtime cudnn library ... compiled with"),
    ),
    Rule(
        "driver-too-old",
        "The node's NVIDIA driver is older than the build's CUDA needs.",
        "Upgrade the driver, or choose an older tensorflow_cuda_version.",
        signs(
            "driver version is insufficient",
            "cudaerrorinsufficientdriver",
            "cuda_error_unsupported_ptx_version",
            "ptx was compiled with an unsupported toolchain",
        ),
        explains=_NO_GPU_WORK,
    ),
    Rule(
        "driver-half-updated",
        "The NVIDIA driver's libraries and its loaded kernel module differ in version.",
        "Reload the module or reboot the node, and remove stray copies of libcuda. Rebuilding will not help.",
        (
            Match(("kernel version ... does not match dso version",)),
            Match(
                (
                    "driver/library version mismatch",
                    "cuda_error_system_driver_mismatch",
                    "cuda_error_compat_not_supported_on_device",
                )
            ),
        ),
        explains=_NO_GPU_WORK,
    ),
    Rule(
        "gpu-fault",
        "The GPU reported a hardware fault.",
        "Run on another node, and give the administrators the output of `nvidia-smi -q` and `dmesg`.",
        signs("cuda_error_ecc_uncorrectable", "uncorrectable ecc error", "has fallen off the bus", "gpu is lost"),
        explains=(*_NO_GPU_WORK, "nccl"),
    ),
    Rule(
        "libdevice",
        "XLA did not find CUDA's libdevice, which it needs to compile kernels.",
        "Add --xla_gpu_cuda_data_dir=CUDA_FOLDER to XLA_FLAGS, naming the folder that holds nvvm/.",
        signs("libdevice not found at", "find libdevice directory", "libdevice is required by this hlo module"),
    ),
    Rule(
        "new-gpu",
        "The build has no kernels for this GPU, which is probably newer than its capabilities or its CUDA.",
        "Add the GPU to tensorflow_cuda_capabilities, with a tensorflow_cuda_version that knows it, and build again.",
        signs(
            "not built with cuda kernel binaries compatible with",
            "cuda_error_invalid_ptx",
            "cuda_error_no_binary_for_gpu",
            "no kernel image is available for execution",
            "ptx ... does not support ... target",
            "ptxas ... is not defined for option ... gpu-name",
        ),
    ),
    Rule(
        "ptxas-missing",
        "XLA did not find CUDA's ptxas.",
        "Put the toolkit's bin folder on PATH, or add --xla_gpu_cuda_data_dir=CUDA_FOLDER to XLA_FLAGS.",
        signs("failed to launch ptxas", "no ptx compilation provider is available", "find a suitable version of ptxas"),
        role=Role.SYMPTOM,
        needs=FAILED,
    ),
    Rule(
        "host-oom",
        "The process could not get the main memory that it asked for.",
        "Ask for more (sbatch --mem, `ulimit -v`), or use smaller batches and buffers.",
        (
            Match(("oom when allocating ... device:cpu", "what(): ... std::bad_alloc", "arraymemoryerror")),
            Match(("memoryerror",), shape=r"\bMemoryError(?::|\s{0,8}$)", unless=("except",)),
        ),
    ),
    Rule(
        *_GPU_MEMORY,
        signs(
            "oom when allocating",
            "allocator (gpu ... ran out of memory",
            "resource_exhausted: out of memory",
            "resourceexhaustederror ... failed to allocate memory",
            "cuda out of memory",
            "cuda runtime implicit initialization ... out of memory",
        ),
        explains=("nccl",),
    ),
    # TensorFlow logs these and then tries a smaller amount, often with success.
    Rule(
        *_GPU_MEMORY,
        signs("cuda_error_out_of_memory", "cublas_status_alloc_failed", "cudnn_status_alloc_failed"),
        role=Role.SYMPTOM,
        needs=FAILED,
    ),
    Rule(
        "cuda-init",
        "The NVIDIA driver is installed but would not start.",
        "Check nvidia-smi, the nvidia_uvm module and, on NVSwitch nodes, the nvidia-fabricmanager service.",
        signs("cuinit ... cuda_error_unknown", "cuda_error_system_not_ready"),
        explains=("no-gpu-visible",),
    ),
    Rule(
        "gpu-unused",
        "A CUDA library could not be loaded, so TensorFlow runs on the CPU.",
        "Put the build's CUDA and cuDNN on LD_LIBRARY_PATH. `tensorsmith doctor` checks them.",
        signs("cannot dlopen some gpu libraries", "skipping registering gpu devices"),
        role=Role.ASIDE,
    ),
    Rule(
        "no-gpu-visible",
        "The program asked for a GPU, but the process was given none, or no driver is loaded.",
        "Check the job's request (sbatch --gpus), CUDA_VISIBLE_DEVICES and nvidia-smi.",
        (Match(NO_GPU),),
        needs=_GPU_EXPECTED,
    ),
    Rule(
        "numpy-drift",
        "NumPy is of another version than the one that an extension was built for.",
        "Install the NumPy that this TensorFlow requires (numpy<2 up to 2.17), and run `pip check`.",
        (
            Match(("compiled using numpy 1.x cannot be run",), warnings=True),
            Match(
                (
                    "_array_api not found",
                    "numpy.dtype size changed",
                    "numpy.ndarray size changed",
                    "module compiled against api version",
                    "module compiled against abi version",
                    "core.multiarray failed to import",
                    "core.umath failed to import",
                    "was removed in the numpy 2.0 release",
                    *(f"module ... numpy ... has no attribute ... {name}" for name in ("object", "bool", "typedict")),
                )
            ),
        ),
    ),
    Rule(
        "protobuf-drift",
        "The protobuf package is too new or too old for the generated code.",
        "Install the protobuf that this TensorFlow was built with, and run `pip check`.",
        signs(
            "descriptors cannot ... be created directly",
            "cannot import name ... from ... google.protobuf",
            "versionerror ... protobuf",
            "messagefactory ... has no attribute ... getprototype",
        ),
    ),
    Rule(
        "keras-drift",
        "The code is written for Keras 2, and TensorFlow has come with Keras 3 since 2.16.",
        "Add tf_keras to tensorflow_pip_packages and set TF_USE_LEGACY_KERAS=1, or port the code.",
        signs(
            "*error: ... is not supported in keras 3",
            "version of keras is keras 3",
            "no module named ... tf_keras",
            "no module named ... keras.engine",
        ),
    ),
    Rule(
        "abi-mismatch",
        "An extension was built against another TensorFlow, or with another C++ library.",
        "Build it again against this TensorFlow, with the flags from tf.sysconfig.",
        signs("*error: ... .so ... undefined symbol:", "symbol lookup error"),
    ),
    Rule(
        "static-tls",
        "A library needs thread-local storage that is set aside only when a process starts. It is common on aarch64.",
        "Put the library that the line names in LD_PRELOAD, or import its package before TensorFlow.",
        signs("cannot allocate memory in static tls block"),
    ),
    Rule(
        "executable-stack",
        "A library asks for an executable stack, which glibc 2.41 and later, and SELinux, refuse to a running process.",
        "Use a newer version of its package, or run `patchelf --clear-execstack` on the library.",
        signs("cannot enable executable stack as shared object requires"),
    ),
    Rule(
        "hdf5-locking",
        "HDF5 could not lock a file. Lustre without flock, and some NFS and GPFS mounts, have no such locks.",
        "Set HDF5_USE_FILE_LOCKING=FALSE, and let only one process write each file.",
        signs("*error ... unable to lock file", "file locking disabled on this file system"),
    ),
    Rule(
        "library-missing",
        "A shared library is not on the loader's path.",
        "Install it, or load the module that provides it. `ldd FILE` lists all that are missing.",
        signs("error while loading shared libraries", "importerror: ... cannot open shared object file"),
    ),
    Rule(
        "too-many-threads",
        "The process could not start a thread: its pools are sized for the node, and exceed the job's limit.",
        "Set TF_NUM_INTRAOP_THREADS, TF_NUM_INTEROP_THREADS and OMP_NUM_THREADS to the job's CPUs, or raise "
        "`ulimit -u`.",
        signs(
            "pthread_create() failed",
            "pthread_create failed",
            "libgomp: thread creation failed",
            "omp: error ... system unable to allocate necessary resources",
            "runtimeerror: ... start new thread",
            "what(): ... resource temporarily unavailable",
        ),
    ),
    Rule(
        "openmp-twice",
        "Two OpenMP runtimes were loaded into one process.",
        "Take the packages that use OpenMP from one source, or unload the module that adds the second runtime.",
        signs("omp: error ... already initialized"),
    ),
    Rule(
        "numactl",
        "The NUMA node or CPU asked for is not available to the job, so numactl did not start the program.",
        "Bind only within what `numactl --show` lists inside the job, or run unbound.",
        (
            Match(("libnuma: ... argument ... out of range",), warnings=True),
            Match(tuple(f"{call}: invalid argument" for call in ("sched_setaffinity", "membind", "set_mempolicy"))),
        ),
    ),
    Rule(
        "tcmalloc-crash",
        "tcmalloc clashes with another native library.",
        "Run without tcmalloc in LD_PRELOAD.",
        signs("attempt to free invalid pointer"),
    ),
    Rule(
        "tcmalloc-missing",
        "The tcmalloc in LD_PRELOAD is not at that path on this node, so programs run without it.",
        "Install it here, or correct LD_PRELOAD. `ldconfig -p` shows where it is.",
        signs("*tcmalloc ... cannot be preloaded"),
        role=Role.ASIDE,
    ),
    Rule(
        "preload-missing",
        "A library in LD_PRELOAD cannot be loaded on this node, so programs run without it.",
        "Install it here, or correct LD_PRELOAD.",
        (Match(("cannot be preloaded",), unless=("*tcmalloc",)),),
        role=Role.ASIDE,
    ),
    Rule(
        "affinity-one-core",
        "Several processes are bound to the same first core. That is a fault if they share a node.",
        "Unset KMP_AFFINITY and OMP_PROC_BIND, and leave placement to Slurm or numactl.",
        (Match(("thread 0 bound to os proc set",), shape=r"set \{?0\}?\s{0,8}$", warnings=True, times=2),),
        role=Role.ASIDE,
    ),
    Rule(
        "python-path-leak",
        "The failing code loaded packages from the user's home, which may shadow those of the installation.",
        "Run with PYTHONNOUSERSITE=1 and no PYTHONPATH, and compare `tensorflow.__file__` and `numpy.__file__`.",
        signs("file ... /.local/lib/python ... , line", "importerror: ... /.local/lib/python"),
        role=Role.ASIDE,
        needs=Match(("importerror:", "attributeerror: module", "descriptors cannot", "numpy.dtype size changed")),
    ),
    Rule(
        "cudnn-init",
        "cuDNN or cuBLAS did not start. The usual reasons are a wrong version and a GPU whose memory is taken.",
        "Run `tensorsmith doctor` on the node, check nvidia-smi, and try TF_FORCE_GPU_ALLOW_GROWTH=true.",
        signs(
            "could not create cudnn handle",
            "failed to create cublas handle",
            "failed to get convolution algorithm",
            "dnn library is not found",
            "dnn library initialization failed",
        ),
        role=Role.SYMPTOM,
    ),
    Rule(
        "nccl",
        "The GPUs could not exchange data through NCCL.",
        "Look for an earlier failure in another task. Else run with NCCL_DEBUG=INFO, and check NCCL_SOCKET_IFNAME "
        "and the size of /dev/shm.",
        signs("nccl ... unhandled system error", "nccl ... unhandled cuda error", "ncclsystemerror"),
        role=Role.SYMPTOM,
    ),
    Rule(
        "killed",
        "The process was ended by SIGKILL, most often for lack of memory.",
        "Confirm it with `dmesg` or `sacct -o state,maxrss`. Then ask for more memory, or use less.",
        (Match(("killed",), shape=r"^Killed\s{0,8}$|line \d{1,6}: {1,8}\d{1,9} Killed|tasks? [\d,-]{1,40}: Killed"),),
        role=Role.SYMPTOM,
    ),
)
