"""The page on a typical site, with one node of each kind, real Slurm and Lmod, and a read-only /apps.

The nodes are Debian, and this machine is the controller. The GPU is a stand-in: an nvidia-smi with no driver behind it.
It is there for the plan only, so gpu01 is then served as a CPU node.
"""

import sys

from manual_reader import ROOT, Admin, blocks

PAGE = "worked-site.md"
NVIDIA_SMI = "#!/bin/sh\necho 'GPU-0, NVIDIA A100, 550.54.15, 40960, Disabled, 8.0'"


def commands(block):
    return [line.removeprefix("$ ") for line in block.splitlines() if not line.startswith("$ sudo dnf")]


def test_from_an_empty_folder_to_the_first_job(lab, tmp_path):
    installing, job = map(commands, blocks(PAGE, "console"))
    making, planning, running = blocks(PAGE)
    admin = Admin(lab, tmp_path, "wheel")
    admin.env["ANSIBLE_REMOTE_USER"] = "scientist"
    script = "\n".join(installing).replace("python3.11", sys.executable).replace("~/tensorsmith", f"{tmp_path}/venv")
    admin.types(f"git clone -q {ROOT} clone; cd clone\n{script}\ncd ..")
    admin.types(making.replace("[01-64]", "01").replace("[01-08]", "01"))
    (tmp_path / "site/group_vars/all.yml").write_text(*blocks(PAGE, "yaml"))

    gpu = lab.node("gpu01")
    gpu.check_output("echo %s >/usr/local/bin/nvidia-smi && chmod +x /usr/local/bin/nvidia-smi", NVIDIA_SMI)
    plan = admin.types(planning)
    gpu.check_output("rm /usr/local/bin/nvidia-smi")
    assert all(words in plan for words in ("550.54.15", "CUDA", "NCCL", "through the connection of head")), plan
    assert "Verified and live" in admin.types(running)
    assert "All is as it should be" in admin.types(running)

    script = "\n".join(job).replace("--partition=gpu --gres=gpu:1", "--nodelist=gpu01")
    done = lab.login("head", f"{script}\nsrun --nodelist=cpu01 python -c 'import pandas, matplotlib, ipykernel'")
    assert done.rc == 0 and "device_type='CPU'" in done.stdout, done
    print(done.stdout, done.stderr)
