---
argument_specs:
  main:
    short_description: Configure and compile TensorFlow into the wheel store
    description:
      - Runs M(tensorsmith.hpc.tensorflow_configure) and M(tensorsmith.hpc.tensorflow_build).
      - Sets C(tensorflow_build_result) to the latter's result.
    options:
      tensorflow_build_prefix:
        description: The installation folder on the node.
        type: str
        default: /opt/tensorflow
      tensorflow_build_source:
        description: The source tree on the node.
        type: str
        required: true
      tensorflow_build_bazel:
        description: Bazel's path.
        type: str
        required: true
      tensorflow_build_python:
        description: The path of the Python that the wheel is for.
        type: str
        required: true
      tensorflow_build_compiler:
        description: The compiler's path. If empty, the tree's own, or else the system's GCC.
        type: str
        default: ""
      tensorflow_build_options:
        description: The options that affect the wheel, as in the modules' C(options).
        type: dict
        default: {}
      tensorflow_build_repositories:
        description: Bazel repositories to override, as names mapped to folders on the node.
        type: dict
        default: {}
      tensorflow_build_key:
        description: The build key. If empty, it is worked out.
        type: str
        default: ""
      tensorflow_build_work_dir:
        description: A folder on a local disk for Bazel's output. If empty, one beside the source.
        type: str
        default: ""
      tensorflow_build_jobs:
        description: Parallel compiles. With 0, as many as the CPUs and memory allow.
        type: int
        default: 0
      tensorflow_build_memory_mib:
        description: The memory that Bazel may assign to compiles. With 0, all that may be used.
        type: int
        default: 0
      tensorflow_build_offline:
        description: Whether to run Bazel with no network.
        type: bool
        default: false
      tensorflow_build_path:
        description: Folders with build tools, as in C(toolchain_result.path).
        type: list
        elements: str
        default: []
      tensorflow_build_modules:
        description: Site modules to load.
        type: list
        elements: str
        default: []
      tensorflow_build_toolkits:
        description: The folders of C(cuda), C(cudnn), C(tensorrt) and C(computecpp), as those roles return them.
        type: dict
        default: {}
      tensorflow_build_container:
        description: Where to run, as in C(container_result.container). If empty, on the node itself.
        type: dict
        default: {}
      tensorflow_build_heap_mib:
        description: The heap of Bazel's JVM. With 0, a quarter of the memory, from 2 to 8 GiB.
        type: int
        default: 0
      tensorflow_build_cache_dir:
        description: A folder for Bazel's disk and repository caches. If empty, there are none.
        type: str
        default: ""
      tensorflow_build_cache_mib:
        description: The size that the caches are trimmed to after each build. With 0, 50 GiB.
        type: int
        default: 0
      tensorflow_build_remote_cache:
        description: The URL of Bazel's remote cache. It may hold a user and a password.
        type: str
        default: ""
      tensorflow_build_remote_executor:
        description: The URL of a service that runs the compiles, as in the module's C(remote_executor).
        type: str
        default: ""
      tensorflow_build_remote_certificate:
        description: A client certificate for that service, with its key. It is a PEM file on the controller.
        type: str
        default: ""
      tensorflow_build_wait:
        description: Whether to wait for the wheel. If not, the role returns once the checks have passed.
        type: bool
        default: true
      tensorflow_build_executor:
        description: V(local), or V(slurm) to compile in a batch job.
        type: str
        default: local
      tensorflow_build_slurm:
        description: The Slurm job's settings, as in the module's C(slurm).
        type: dict
        default: {}
      tensorflow_build_store:
        description: The wheel store. If empty, C(wheels) under the prefix.
        type: str
        default: ""
