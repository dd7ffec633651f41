"""An admin who types what a page of the manual says."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent


def blocks(page, kind="sh"):
    return re.findall(rf"(?ms)^```{kind}\n(.*?)^```", (ROOT / "docs" / page).read_text())


class Admin:
    def __init__(self, lab, home, install):
        self.home, self.install, self.small = home, install, install != "wheel"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "PYTHON"))}
        self.env |= {
            "PATH": f"{home}/venv/bin:/usr/bin:/bin",
            "ANSIBLE_HOME": str(home / "ansible"),
            "ANSIBLE_SSH_CONTROL_PATH_DIR": "~/.ansible/cp/manual-pages",
            "ANSIBLE_SSH_COMMON_ARGS": f"-F {lab.state}/ssh_config",
        }
        (home / "folder").write_text(str(home))

    def types(self, script, succeeds=True):
        """In the folder where the last script ended."""
        if self.small:
            script = script.replace("2.19", "2.13").replace("2.20", "2.14").replace("=2.18", "=2.14")
        whole = f'cd "$(cat {self.home}/folder)"\n{script}\npwd >{self.home}/folder'
        done = subprocess.run(
            ["bash", "-ec", whole], env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        print(script, done.stdout, done.stderr, sep="\n")  # `pytest -s` shows what the admin reads
        assert (done.returncode == 0) == succeeds, script + done.stdout + done.stderr
        return done.stdout

    def sets(self, *lines):
        self.types("cat >>group_vars/all.yml <<'END'\n" + "\n".join(lines) + "\nEND")
