---
- name: Configure the source
  tensorsmith.hpc.tensorflow_configure:
    source: "{{ tensorflow_build_source }}"
    bazel: "{{ tensorflow_build_bazel }}"
    python: "{{ tensorflow_build_python }}"
    compiler: "{{ tensorflow_build_compiler }}"
    work_dir: "{{ tensorflow_build_work_dir }}"
    path: "{{ tensorflow_build_path }}"
    modules: "{{ tensorflow_build_modules }}"
    toolkits: "{{ tensorflow_build_toolkits }}"
    container: "{{ tensorflow_build_container }}"
    options: "{{ tensorflow_build_options }}"

- name: Compile the wheel, which may take hours
  tensorsmith.hpc.tensorflow_build:
    source: "{{ tensorflow_build_source }}"
    bazel: "{{ tensorflow_build_bazel }}"
    python: "{{ tensorflow_build_python }}"
    compiler: "{{ tensorflow_build_compiler }}"
    work_dir: "{{ tensorflow_build_work_dir }}"
    path: "{{ tensorflow_build_path }}"
    modules: "{{ tensorflow_build_modules }}"
    toolkits: "{{ tensorflow_build_toolkits }}"
    container: "{{ tensorflow_build_container }}"
    options: "{{ tensorflow_build_options }}"
    repositories: "{{ tensorflow_build_repositories }}"
    key: "{{ tensorflow_build_key }}"
    jobs: "{{ tensorflow_build_jobs }}"
    memory_mib: "{{ tensorflow_build_memory_mib }}"
    offline: "{{ tensorflow_build_offline }}"
    store: "{{ tensorflow_build_prefix }}/wheels"
  register: tensorflow_build_result
