---
# A precompiled CPU build, reproduced with Clang and -O3. The model is the file that configure wrote for it, which
# was made with GCC. A wheel or a manifest.json goes in the same place.
tensorflow:
  hosts:
    xeon01:
  vars:
    tensorflow_version: "2.16"
    tensorflow_like: "{{ inventory_dir }}/tf_configure.bazelrc"
    tensorflow_compiler: clang
    tensorflow_compiler_flags: [-O3]
