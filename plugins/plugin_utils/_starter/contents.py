"""The files of a starter project."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .host_lists import as_ranges

_LOCALHOST = 'localhost ansible_connection=local ansible_python_interpreter="{{ ansible_playbook_python }}"'

_PLAYBOOK = """\
---
- name: Provision TensorFlow
  import_playbook: tensorsmith.hpc.site
"""

_INVENTORY = """\
# The inventory behind `ansible-playbook site.yml -i cluster`. The settings are in group_vars/all.yml.

# The nodes that get TensorFlow, one on each line, or as a range such as node[01:64].
[tensorflow]
{hosts}

# The machines that compile. Without this group, the strongest node of each kind compiles for the others.
{builders}
"""

_SETTINGS = """\
---
# The main settings, for every host. For some hosts only, put them in group_vars/GROUP.yml or host_vars/HOST.yml.
# Tensorsmith's docs/settings.md lists them all.

# `source` compiles for each kind of node, which takes hours. `pypi` takes the official wheel.
tensorflow_origin: {origin}

# A version or a series, in quotes. The default is the newest known.
# tensorflow_version: "2.20"

# Several versions side by side, and the one that a bare `module load tensorflow` gives.
# tensorflow_versions: ["2.18", "2.20"]
# tensorflow_default: "2.20"

# The exact packages of each release are recorded here. Keep this folder under version control.
tensorflow_lock_dir: locks

# Whether to use root on the nodes. Without it, missing tools come from conda-forge.
# ansible_become: true

# Where everything goes. Without root, the default is ~/.local/opt/tensorflow.
# tensorflow_prefix: /opt/tensorflow

# Nodes with NVIDIA GPUs need one of these two.
# tensorflow_accept_nvidia_licenses: true
# tensorflow_cuda: false

# More Python packages for each release.
# tensorflow_pip_packages: [pandas]

# What jobs are tuned for: training, throughput or latency.
# tensorflow_profile: training
"""

_CONFIGURATION = """\
[defaults]
{collections}callback_result_format = yaml
display_skipped_hosts = false
interpreter_python = auto_silent
forks = 32

[connection]
pipelining = true

[ssh_connection]
pipelining = true
# An install or a search is silent for minutes. The keep-alive holds firewalls open, and notices a node that has gone.
ssh_args = -o ControlMaster=auto -o ControlPersist=120s -o ServerAliveInterval=30

[inventory]
# Otherwise a run on an inventory that cannot be read ends well, having done nothing.
any_unparsed_is_failed = true
"""

_COLLECTIONS = """\
# The first folder is where tensorsmith.hpc was when this project was made.
collections_path = {}:~/.ansible/collections:/usr/share/ansible/collections
"""


def project_files(hosts: Sequence[str], builders: Sequence[str], collections: Path | None) -> dict[str, str]:
    """Each file's text, by its path. With no hosts, the project gives this machine the official wheel."""
    group = f"[tensorflow_builders]\n{_lines(builders)}" if builders else "# [tensorflow_builders]\n# build01"
    return {
        "site.yml": _PLAYBOOK,
        "cluster": _INVENTORY.format(hosts=_lines(hosts or ["localhost"]), builders=group),
        "group_vars/all.yml": _SETTINGS.format(origin="source" if hosts else "pypi"),
        "ansible.cfg": _CONFIGURATION.format(collections=_COLLECTIONS.format(collections) if collections else ""),
    }


def _lines(names: Sequence[str]) -> str:
    return "\n".join(_LOCALHOST if line == "localhost" else line for line in as_ranges(names))
