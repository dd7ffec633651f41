"""How a build is run, as against what it makes."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._host.slurm_client import Slurm


@dataclass(frozen=True)
class Job:
    store: str
    key: str = ""
    jobs: int = 0  # these three follow the machine unless they are given
    memory_mib: int = 0
    heap_mib: int = 0
    offline: bool = False
    repositories: dict[str, str] = field(default_factory=dict)
    cache_dir: str = ""
    cache_mib: int = 0
    remote_cache: str = ""
    remote_cache_login: str = ""  # user:password, as in a URL
    executor: str = "local"
    slurm: Slurm = field(default_factory=Slurm)
