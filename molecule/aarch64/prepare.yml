---
- name: Describe the emulated CPU
  hosts: arm1
  gather_facts: false
  vars:
    __features: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc dcpop asimddp ssbs
  tasks:
    - name: Show a Neoverse N1, as the kernel describes only its own CPU
      ansible.builtin.raw: >-
        for n in $(seq 0 $(($(nproc) - 1))); do printf 'processor\t: %s\nFeatures\t: {{ __features }}\nCPU
        implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x3\nCPU part\t: 0xd0c\nCPU revision\t: 1\n\n' $n; done
        >/run/cpuinfo && mount --bind /run/cpuinfo /proc/cpuinfo
      changed_when: true
