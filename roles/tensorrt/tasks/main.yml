---
- name: Provide TensorRT
  tensorsmith.hpc._toolkit:
    name: tensorrt
    prefix: "{{ tensorrt_prefix }}"
    version: "{{ tensorrt_version }}"
    path: "{{ tensorrt_path }}"
    archives: "{{ tensorrt_archives }}"
    conda_channel: "{{ tensorrt_conda_channel }}"
  register: tensorrt_result
