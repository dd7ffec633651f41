"""What every call of Slurm's commands needs: their environment, and the options that ask for a node."""

from __future__ import annotations

import os
from dataclasses import dataclass

from .._base.process import attempt, clean_environment


@dataclass(frozen=True)
class Slurm:
    partition: str = ""
    account: str = ""
    time: str = ""
    constraint: str = ""
    options: tuple[str, ...] = ()


def environment() -> dict[str, str]:
    """Sites put Slurm's commands where only the login PATH has them."""
    own = {name: os.environ[name] for name in ("SLURM_CONF", "SLURM_CONF_SERVER") if name in os.environ}
    env = clean_environment()
    login = attempt(["bash", "-lc", 'printf "\\n%s" "$PATH"'], timeout=120).stdout.rpartition("\n")[2]
    return {**env, **own, "PATH": ":".join(filter(None, [env["PATH"], os.environ.get("PATH"), login]))}


def allocation(slurm: Slurm, whole_node: bool) -> list[str]:
    """Options of sbatch and srun. The user's own may ask for a part of a node in place of a whole one."""
    named = {"partition": slurm.partition, "account": slurm.account, "time": slurm.time, "constraint": slurm.constraint}
    sized = any(option.startswith(("--cpus-per-task", "-c")) for option in slurm.options)
    memory = any(option.startswith("--mem") for option in slurm.options)
    return [
        "--nodes=1",
        "--ntasks=1",
        *(["--exclusive", *([] if memory else ["--mem=0"])] if whole_node and not sized else []),
        *(f"--{name}={value}" for name, value in named.items() if value),
        *slurm.options,
    ]


def cancel_job(job: str) -> None:
    attempt(["scancel", job], environment(), timeout=120)
