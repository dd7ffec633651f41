---
# The roles in a playbook of your own, with no planner: each takes the results of those before it.
- name: Compile and install TensorFlow
  hosts: all
  gather_facts: false
  roles:
    - role: tensorsmith.hpc.toolchain
      toolchain_compiler: clang
      toolchain_version: "18"

    - role: tensorsmith.hpc.tensorflow_source
      tensorflow_source_dest: /var/tmp/tensorflow/source
      tensorflow_source_location: https://github.com/tensorflow/tensorflow/archive/v2.20.0.tar.gz
      tensorflow_source_digest: a640d1f97be316a09301dfc9347e3d929ad4d9a2336e3ca23c32c93b0ff7e5d0

    - role: tensorsmith.hpc.python_env
      python_env_python: "3.12"
      python_env_source: "{{ tensorflow_source_result.source }}"

    - role: tensorsmith.hpc.bazel
      bazel_source: "{{ tensorflow_source_result.source }}"

    - role: tensorsmith.hpc.tensorflow_build
      tensorflow_build_source: "{{ tensorflow_source_result.source }}"
      tensorflow_build_bazel: "{{ bazel_result.bazel }}"
      tensorflow_build_python: "{{ python_env_result.python }}"
      tensorflow_build_compiler: "{{ toolchain_result.compiler.path }}"
      tensorflow_build_path: "{{ toolchain_result.path }}"
      tensorflow_build_options:
        cpu_flags: [-march=x86-64-v3]

    - role: tensorsmith.hpc.tensorflow_runtime
      tensorflow_runtime_version: 2.20.0
      tensorflow_runtime_python: "3.12"
      tensorflow_runtime_build_key: "{{ tensorflow_build_result.key }}"
      tensorflow_runtime_instruction_sets: [avx2, fma]
