---
# A stand-in for a node of an older generation: its /proc/cpuinfo shows only the flags of x86-64-v3.
- name: Hide the CPU's newer flags  # noqa: command-instead-of-module
  ansible.builtin.shell: >-
    sed -E 's/^flags.*/flags : {{ __flags | join(" ") }}/' /proc/cpuinfo >/run/cpuinfo
    && mount --bind /run/cpuinfo /proc/cpuinfo
  changed_when: true
  vars:
    __flags: [abm, avx, avx2, bmi1, bmi2, cx16, f16c, fma, lahf_lm, mmx, movbe, pni, popcnt, sse, sse2, sse4_1, sse4_2,
              ssse3, xsave]
