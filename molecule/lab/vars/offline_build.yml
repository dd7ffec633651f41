---
# The lab's recipe for a build with no network, given as a user's settings.
tensorflow_version: "2.14.1"
tensorflow_package: tflite_runtime
tensorflow_source: "{{ lab }}/kit/source.tar.xz"
tensorflow_source_sha256: 9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93
tensorflow_repository_overrides: "{{ lab }}/kit/repositories"
tensorflow_system_libs: [com_google_absl, com_github_grpc_grpc, com_google_protobuf, pybind11]
tensorflow_bazel_offline: true
# A mirror that has nothing, so that Bazel comes from conda-forge and no outside host is tried.
tensorflow_bazel_mirror: file:///no-such-mirror
tensorflow_bazel_flags:
  - --define=tflite_with_xnnpack=false
  - --per_file_copt=.*@-O1
tensorflow_cache_dir: "{{ lab_bazel_cache if lookup('env', 'TENSORSMITH_LAB_BAZEL_CACHE') else '' }}"
lab_bazel_cache: /var/cache/bazel/{{ ansible_user | default('root') }}
