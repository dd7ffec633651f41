---
- name: Provide Python and the build's prerequisites
  tensorsmith.hpc._python_env:
    prefix: "{{ python_env_prefix }}"
    python: "{{ python_env_python }}"
    source: "{{ python_env_source }}"
    package: "{{ python_env_package }}"
    constraints: "{{ python_env_constraints }}"
    portable: "{{ python_env_portable }}"
    modules: "{{ python_env_modules }}"
    conda_channel: "{{ python_env_conda_channel }}"
  register: python_env_result
