---
- name: Provide an image to build in
  tensorsmith.hpc._container:
    prefix: "{{ container_prefix }}"
    engine: "{{ container_engine }}"
    image: "{{ container_image }}"
    packages: "{{ container_packages }}"
    glibc: "{{ container_glibc }}"
    mounts: "{{ container_mounts }}"
    conda_channel: "{{ container_conda_channel }}"
  register: container_result
