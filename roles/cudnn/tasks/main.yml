---
- name: Provide cuDNN
  tensorsmith.hpc._toolkit:
    name: cudnn
    prefix: "{{ cudnn_prefix }}"
    version: "{{ cudnn_version }}"
    cuda: "{{ cudnn_cuda }}"
    path: "{{ cudnn_path }}"
    archives: "{{ cudnn_archives }}"
    origin: "{{ cudnn_origin }}"
    mirror: "{{ cudnn_mirror }}"
    accept_license: "{{ cudnn_accept_license }}"
    conda_channel: "{{ cudnn_conda_channel }}"
  register: cudnn_result
