---
# One toolkit of the plan, `__toolkit`, mapped onto the role of its name.
- name: Provide CUDA
  ansible.builtin.import_role:
    name: tensorsmith.hpc.cuda
  when: __toolkit.name == 'cuda'
  vars:
    cuda_prefix: "{{ __toolkit.prefix }}"
    cuda_version: "{{ __toolkit.version }}"
    cuda_archives: "{{ __toolkit.archives }}"
    cuda_origin: "{{ __toolkit.origin }}"
    cuda_mirror: "{{ __toolkit.mirror }}"
    cuda_accept_license: "{{ __toolkit.accept_license }}"
    cuda_runtime_only: "{{ __toolkit.runtime_only }}"
    cuda_conda_channel: "{{ __toolkit.conda_channel }}"

- name: Provide cuDNN
  ansible.builtin.import_role:
    name: tensorsmith.hpc.cudnn
  when: __toolkit.name == 'cudnn'
  vars:
    cudnn_prefix: "{{ __toolkit.prefix }}"
    cudnn_version: "{{ __toolkit.version }}"
    cudnn_cuda: "{{ __toolkit.cuda }}"
    cudnn_archives: "{{ __toolkit.archives }}"
    cudnn_origin: "{{ __toolkit.origin }}"
    cudnn_mirror: "{{ __toolkit.mirror }}"
    cudnn_accept_license: "{{ __toolkit.accept_license }}"
    cudnn_conda_channel: "{{ __toolkit.conda_channel }}"

- name: Provide TensorRT
  ansible.builtin.import_role:
    name: tensorsmith.hpc.tensorrt
  when: __toolkit.name == 'tensorrt'
  vars:
    tensorrt_prefix: "{{ __toolkit.prefix }}"
    tensorrt_version: "{{ __toolkit.version }}"
    tensorrt_archives: "{{ __toolkit.archives }}"
    tensorrt_conda_channel: "{{ __toolkit.conda_channel }}"

- name: Provide ComputeCpp
  ansible.builtin.import_role:
    name: tensorsmith.hpc.computecpp
  when: __toolkit.name == 'computecpp'
  vars:
    computecpp_prefix: "{{ __toolkit.prefix }}"
    computecpp_archives: "{{ __toolkit.archives }}"
    computecpp_conda_channel: "{{ __toolkit.conda_channel }}"

- name: Provide oneMKL
  ansible.builtin.import_role:
    name: tensorsmith.hpc.mkl
  when: __toolkit.name == 'mkl'
  vars:
    mkl_prefix: "{{ __toolkit.prefix }}"
    mkl_version: "{{ __toolkit.version }}"
