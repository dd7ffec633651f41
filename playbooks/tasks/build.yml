---
# One build of the plan, `__build`, mapped onto the roles.
- name: Provide the image
  ansible.builtin.import_role:
    name: tensorsmith.hpc.container
  when: __build.container is truthy
  vars:
    container_prefix: "{{ __build.prefix }}"
    container_engine: "{{ __build.container.engine }}"
    container_image: "{{ __build.container.image }}"
    container_packages: "{{ __build.container.packages }}"
    container_glibc: "{{ __build.container.glibc }}"
    container_mounts: "{{ __build.container.mounts }}"
    container_conda_channel: "{{ __build.conda_channel }}"

- name: Provide the compiler and the build tools
  ansible.builtin.import_role:
    name: tensorsmith.hpc.toolchain
  vars:
    toolchain_prefix: "{{ __build.prefix }}"
    toolchain_compiler: "{{ __build.toolchain.compiler }}"
    toolchain_version: "{{ __build.toolchain.version }}"
    toolchain_origin: "{{ __build.toolchain.origin }}"
    toolchain_glibc: "{{ __build.toolchain.glibc }}"
    toolchain_libcxx: "{{ __build.options.libcxx }}"
    toolchain_packages: "{{ __build.toolchain.packages }}"
    toolchain_portable: "{{ __build.container is truthy }}"
    toolchain_modules: "{{ __build.modules }}"
    toolchain_conda_channel: "{{ __build.conda_channel }}"

- name: Put the source in place
  ansible.builtin.import_role:
    name: tensorsmith.hpc.tensorflow_source
  vars:
    tensorflow_source_dest: "{{ __build.source.dest }}"
    tensorflow_source_location: "{{ __build.source.location }}"
    tensorflow_source_digest: "{{ __build.source.sha256 }}"
    tensorflow_source_revision: "{{ __build.source.ref }}"
    tensorflow_source_version: "{{ __build.source.version }}"
    tensorflow_source_patches: "{{ __build.source.patches }}"
    tensorflow_source_fixes: "{{ __build.source.fixes }}"
    tensorflow_source_repositories: "{{ __build.source.repositories }}"
    tensorflow_source_cache: "{{ __build.source.cache }}"
    tensorflow_source_path: "{{ toolchain_result.path }}"

- name: Provide Python
  ansible.builtin.import_role:
    name: tensorsmith.hpc.python_env
  vars:
    python_env_prefix: "{{ __build.prefix }}"
    python_env_python: "{{ __build.python.python }}"
    python_env_source: "{{ tensorflow_source_result.source }}"
    python_env_package: "{{ __build.options.package }}"
    python_env_constraints: "{{ __build.python.constraints }}"
    python_env_portable: "{{ __build.container is truthy }}"
    python_env_modules: "{{ __build.modules }}"
    python_env_conda_channel: "{{ __build.conda_channel }}"

- name: Try the wheel's requirements with the site's packages
  tensorsmith.hpc._requirements:
    prefix: "{{ __build.prefix }}"
    source: "{{ tensorflow_source_result.source }}"
    python: "{{ python_env_result.python }}"
    package: "{{ __build.options.package }}"
    releases: "{{ __build.releases }}"
    modules: "{{ __build.modules }}"
  when: __build.releases is truthy

- name: Provide Bazel
  ansible.builtin.import_role:
    name: tensorsmith.hpc.bazel
  vars:
    bazel_prefix: "{{ __build.prefix }}"
    bazel_source: "{{ tensorflow_source_result.source }}"
    bazel_version: "{{ __build.bazel.version }}"
    bazel_origin: "{{ __build.bazel.origin }}"
    bazel_mirror: "{{ __build.bazel.mirror }}"
    bazel_sha256: "{{ __build.bazel.sha256 }}"
    bazel_compiler: "{{ toolchain_result.compiler.path | default('') }}"
    bazel_path: "{{ toolchain_result.path }}"
    bazel_modules: "{{ __build.modules }}"
    bazel_conda_channel: "{{ __build.conda_channel }}"

- name: Put in place what Bazel would download
  tensorsmith.hpc._repositories:
    build: "{{ __build.key }}"
    work_dir: "{{ __build.work_dir }}"
    cache_dir: "{{ __build.cache_dir }}"
  when: __build.fed
  register: __fetched

- name: Configure and compile
  ansible.builtin.import_role:
    name: tensorsmith.hpc.tensorflow_build
  vars:
    tensorflow_build_prefix: "{{ __build.prefix }}"
    tensorflow_build_source: "{{ tensorflow_source_result.source }}"
    tensorflow_build_bazel: "{{ bazel_result.bazel }}"
    tensorflow_build_python: "{{ python_env_result.python }}"
    tensorflow_build_compiler: "{{ toolchain_result.compiler.path | default(__build.container.compiler) | default('') }}"
    tensorflow_build_container: "{{ container_result.container | default({}) }}"
    tensorflow_build_options: "{{ __build.options }}"
    tensorflow_build_repositories: "{{ tensorflow_source_result.repositories | combine(__fetched.repositories | default({})) }}"
    tensorflow_build_key: "{{ __build.key }}"
    tensorflow_build_work_dir: "{{ __build.work_dir }}"
    tensorflow_build_jobs: "{{ __build.jobs }}"
    tensorflow_build_memory_mib: "{{ __build.memory_mib }}"
    tensorflow_build_offline: "{{ __build.offline }}"
    tensorflow_build_path: "{{ toolchain_result.path }}"
    tensorflow_build_modules: "{{ __build.modules }}"
    tensorflow_build_toolkits: "{{ __build.toolkits }}"
    tensorflow_build_heap_mib: "{{ __build.heap_mib }}"
    tensorflow_build_cache_dir: "{{ __build.cache_dir }}"
    tensorflow_build_cache_mib: "{{ __build.cache_mib }}"
    tensorflow_build_wait: "{{ __build.wait }}"
    tensorflow_build_executor: "{{ __build.executor }}"
    tensorflow_build_slurm: "{{ __build.slurm }}"
    tensorflow_build_store: "{{ __build.store }}"
    # Not by way of the plan, which is shown and saved, as it may hold a password.
    tensorflow_build_remote_cache: "{{ tensorflow_remote_cache | default('', true) }}"
