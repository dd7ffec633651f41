---
- name: Configure a GPU build with the roles
  hosts: all
  gather_facts: false
  vars:
    # Mirrors that have nothing, so that all comes from conda-forge and no outside host is tried.
    nowhere: file:///no-such-mirror
  roles:
    - role: tensorsmith.hpc.cuda
      cuda_version: 12.2.2
      cuda_mirror: "{{ nowhere }}"
      cuda_accept_license: true

    - role: tensorsmith.hpc.cudnn
      cudnn_version: 8.9.7.29
      cudnn_cuda: "{{ cuda_result.version }}"
      cudnn_mirror: "{{ nowhere }}"
      cudnn_accept_license: true

    - role: tensorsmith.hpc.toolchain

    - role: tensorsmith.hpc.tensorflow_source
      tensorflow_source_dest: /var/tmp/source
      tensorflow_source_location: "{{ lab }}/kit/source.tar.xz"

    - role: tensorsmith.hpc.bazel
      bazel_source: /var/tmp/source
      bazel_mirror: "{{ nowhere }}"

  tasks:
    - name: Configure
      tensorsmith.hpc.tensorflow_configure:
        source: /var/tmp/source
        bazel: "{{ bazel_result.bazel }}"
        python: /usr/bin/python3
        compiler: "{{ toolchain_result.compiler.path }}"
        toolkits:
          cuda: "{{ cuda_result.path }}"
          cudnn: "{{ cudnn_result.path }}"
        options:
          cuda_capabilities: ["8.0", "9.0"]
