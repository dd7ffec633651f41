---
- name: Install the wheel into a new release
  tensorsmith.hpc._install:
    prefix: "{{ tensorflow_runtime_prefix }}"
    package: "{{ tensorflow_runtime_package }}"
    version: "{{ tensorflow_runtime_version }}"
    python: "{{ tensorflow_runtime_python }}"
    build_key: "{{ tensorflow_runtime_build_key }}"
    store: "{{ tensorflow_runtime_store }}"
    build_copy: "{{ tensorflow_runtime_build_copy }}"
    wheel: "{{ tensorflow_runtime_wheel }}"
    wheel_sha256: "{{ tensorflow_runtime_wheel_digest }}"
    pip_packages: "{{ tensorflow_runtime_pip_packages }}"
    constraints: "{{ tensorflow_runtime_constraints }}"
    system_packages: "{{ tensorflow_runtime_system_packages }}"
    node_class: "{{ tensorflow_runtime_node_class }}"
    modules: "{{ tensorflow_runtime_modules }}"
    toolkits: "{{ tensorflow_runtime_toolkits }}"
    requirement: "{{ tensorflow_runtime_requirement }}"
    extras: "{{ tensorflow_runtime_extras }}"
    gpu: "{{ tensorflow_runtime_gpu }}"
    mkl_root: "{{ tensorflow_runtime_mkl_root }}"
    kind: "{{ tensorflow_runtime_kind }}"
    blas: "{{ tensorflow_runtime_blas }}"
    revision: "{{ tensorflow_runtime_revision }}"
    xla: "{{ tensorflow_runtime_xla }}"
    conda_channel: "{{ tensorflow_runtime_conda_channel }}"
  register: tensorflow_runtime_result

- name: Apply the profiles and any stored tuning
  tensorsmith.hpc._profiles:
    prefix: "{{ tensorflow_runtime_prefix }}"
    release: "{{ tensorflow_runtime_result.release }}"
    profile: "{{ tensorflow_runtime_profile }}"
    allocator: "{{ tensorflow_runtime_allocator }}"
    shared: "{{ tensorflow_runtime_shared }}"
    results: "{{ tensorflow_runtime_tuning }}"
    conda_channel: "{{ tensorflow_runtime_conda_channel }}"

- name: Verify the release on this node
  tensorsmith.hpc._verify:
    prefix: "{{ tensorflow_runtime_prefix }}"
    release: "{{ tensorflow_runtime_result.release }}"
    instruction_sets: "{{ tensorflow_runtime_instruction_sets }}"
    records: "{{ tensorflow_runtime_records }}"

- name: Make the release live
  tensorsmith.hpc._activate:
    prefix: "{{ tensorflow_runtime_prefix }}"
    release: "{{ tensorflow_runtime_result.release }}"
    variant: "{{ tensorflow_runtime_variant }}"
    default: "{{ tensorflow_runtime_default }}"
    class_flags: "{{ tensorflow_runtime_class_flags }}"
    hostnames: "{{ tensorflow_runtime_hostnames }}"
    change: "{{ tensorflow_runtime_change }}"
    modulefiles: "{{ tensorflow_runtime_modulefiles }}"
    module_refresh: "{{ tensorflow_runtime_module_refresh }}"
  when: tensorflow_runtime_switch | bool
