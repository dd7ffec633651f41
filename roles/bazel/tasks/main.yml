---
- name: Provide Bazel
  tensorsmith.hpc._bazel:
    prefix: "{{ bazel_prefix }}"
    source: "{{ bazel_source }}"
    version: "{{ bazel_version }}"
    origin: "{{ bazel_origin }}"
    mirror: "{{ bazel_mirror }}"
    sha256: "{{ bazel_sha256 }}"
    compiler: "{{ bazel_compiler }}"
    path: "{{ bazel_path }}"
    modules: "{{ bazel_modules }}"
    conda_channel: "{{ bazel_conda_channel }}"
  register: bazel_result
