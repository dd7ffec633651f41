---
# A real Slurm on the hosts of the play, the first of which is its controller. It listens on loopback only.
- name: Install Slurm
  ansible.builtin.raw: >-
    apt-get -qq update && DEBIAN_FRONTEND=noninteractive
    apt-get -qqy --no-install-recommends install slurmctld slurmd slurm-client munge
  changed_when: true

- name: Give all nodes one key
  ansible.builtin.copy:
    dest: /etc/munge/munge.key
    content: "{{ lookup('file', lab ~ '/key') | hash('sha256') }}"
    owner: root
    mode: "0400"

- name: Describe the cluster
  vars:
    __port: "{{ 20000 + 8 * (1000 | random(seed=lab)) }}"  # so that two labs can be up at once
  ansible.builtin.copy:
    dest: /etc/slurm/slurm.conf
    mode: "0644"
    content: |
      ClusterName=lab
      SlurmctldHost={{ ansible_play_hosts[0] }}(127.0.0.1)
      SlurmctldPort={{ __port }}
      SlurmUser=root
      CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
      SlurmdParameters=config_overrides
      StateSaveLocation=/var/lib/slurm/slurmctld
      SlurmdSpoolDir=/var/lib/slurm/slurmd
      ProctrackType=proctrack/linuxproc
      TaskPlugin=task/affinity
      SelectType=select/cons_tres
      SelectTypeParameters=CR_CPU
      SchedulerParameters=sched_interval=2,requeue_delay=1
      AuthInfo=cred_expire=5
      KillWait=10
      ReturnToService=2
      {% for name in ansible_play_hosts %}
      NodeName={{ name }} NodeAddr=127.0.0.1 Port={{ __port + loop.index }} CPUs=2 Features=lab
      {% endfor %}
      PartitionName=work Nodes=ALL Default=YES

- name: Start its daemons
  ansible.builtin.shell: >-
    mkdir -p /run/munge && munged --force
    && {{ 'slurmctld' if inventory_hostname == ansible_play_hosts[0] else 'true' }} && slurmd
  changed_when: true
