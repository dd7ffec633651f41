---
# A host's toolkits and releases in the plan, `__work`, mapped onto the roles.
- name: Provide the toolkits
  ansible.builtin.include_tasks: toolkit.yml
  loop: "{{ range(__toolkits | length) | list }}"
  loop_control:
    loop_var: __number
  vars:
    __toolkits: "{{ __work.deploy_toolkits }}"
    __toolkit: "{{ __toolkits[__number] }}"

- name: Bring each variant up to date
  ansible.builtin.include_role:
    name: tensorsmith.hpc.tensorflow_runtime
  # By number: Ansible runs hosts side by side only where their loop items are equal.
  loop: "{{ range(__work.releases | length) | list }}"
  loop_control:
    loop_var: __number
  vars:
    __release: "{{ __work.releases[__number] }}"
    tensorflow_runtime_prefix: "{{ __release.prefix }}"
    tensorflow_runtime_package: "{{ __release.package }}"
    tensorflow_runtime_version: "{{ __release.version }}"
    tensorflow_runtime_python: "{{ __release.python }}"
    tensorflow_runtime_build_key: "{{ __release.build_key }}"
    tensorflow_runtime_build_copy: "{{ __release.build_copy }}"
    tensorflow_runtime_wheel: "{{ __release.wheel }}"
    tensorflow_runtime_wheel_digest: "{{ __release.wheel_sha256 }}"
    tensorflow_runtime_pip_packages: "{{ __release.pip_packages }}"
    tensorflow_runtime_constraints: "{{ __release.constraints }}"
    tensorflow_runtime_system_packages: "{{ __release.system_packages }}"
    tensorflow_runtime_instruction_sets: "{{ __release.instruction_sets }}"
    tensorflow_runtime_variant: "{{ __release.variant }}"
    tensorflow_runtime_default: "{{ __release.default }}"
    tensorflow_runtime_node_class: "{{ __release.node_class }}"
    tensorflow_runtime_class_flags: "{{ __release.class_flags }}"
    tensorflow_runtime_modules: "{{ __release.modules }}"
    tensorflow_runtime_conda_channel: "{{ __release.conda_channel }}"
    tensorflow_runtime_toolkits: "{{ __release.toolkits }}"
    tensorflow_runtime_requirement: "{{ __release.requirement }}"
    tensorflow_runtime_extras: "{{ __release.extras }}"
    tensorflow_runtime_gpu: "{{ __release.gpu }}"
    tensorflow_runtime_mkl_root: "{{ __release.mkl_root }}"
    tensorflow_runtime_kind: "{{ __release.kind }}"
    tensorflow_runtime_blas: "{{ __release.blas }}"
    tensorflow_runtime_xla: "{{ __release.xla }}"
    tensorflow_runtime_profile: "{{ __release.profile }}"
    tensorflow_runtime_allocator: "{{ __release.allocator }}"
    tensorflow_runtime_tuning: "{{ __release.tuning }}"
    tensorflow_runtime_records: "{{ __tensorsmith.reports }}/verification"
    tensorflow_runtime_store: "{{ __release.store }}"
    tensorflow_runtime_revision: "{{ __release.revision }}"
    tensorflow_runtime_shared: "{{ __release.shared }}"
    tensorflow_runtime_change: "{{ __release.change }}"
    tensorflow_runtime_modulefiles: "{{ __release.modulefiles }}"
    tensorflow_runtime_module_refresh: "{{ __release.module_refresh }}"
    tensorflow_runtime_hostnames: "{{ [__work.hostname] + __gate.hostnames | default([]) }}"
    tensorflow_runtime_switch: "{{ __switch }}"
