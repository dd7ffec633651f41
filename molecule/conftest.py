"""What the scenarios' tests share: their nodes, and a way to run Ansible on them."""

import json
import os
import re
import shlex
import subprocess
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import pytest
import testinfra
import yaml
from lab import nodes

ROOT = Path(__file__).parent.parent


@dataclass
class Run:
    """One run of ansible-playbook."""

    status: int
    output: str

    def changed(self, host):
        return int(re.search(rf"(?m)^{host} +: ok=\d+ +changed=(\d+)", self.output).group(1))

    @property
    def words(self):
        return " ".join(self.output.split())


class Lab:
    def __init__(self, state, inventory, scratch):
        self.state, self.inventory, self.scratch = state, inventory, scratch
        self.program = Path(sys.executable).with_name("ansible-playbook")

    def node(self, name, user="root"):
        return testinfra.get_host(f"ssh://{user}@{name}", ssh_config=str(self.state / "ssh_config"), controlpersist=0)

    def start(self, playbook, *options, before=(), checkout=ROOT, **variables):
        reports = {"tensorflow_report_dir": str(self.scratch / "reports")}
        command = [self.program, playbook, "-i", self.inventory, *options]
        env = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
        # Ansible names a shared connection after the host alone, and two labs may have nodes of one name.
        env["ANSIBLE_SSH_CONTROL_PATH_DIR"] = f"~/.ansible/cp/{zlib.crc32(bytes(self.state)):x}"
        return subprocess.Popen(
            [*before, *command, "-e", json.dumps(reports | variables)],
            cwd=checkout,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def finish(self, process, succeeds=True):
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        assert not re.search(r'File ".*\.py", line \d', output), output  # no traceback
        return Run(process.returncode, output)

    def play(self, playbook, *options, succeeds=True, **variables):
        return self.finish(self.start(playbook, *options, **variables), succeeds)

    def tasks(self, host, tasks, *options, succeeds=True):
        """Runs tasks as a user's own playbook would."""
        playbook = self.scratch / "tasks.yml"
        playbook.write_text(yaml.safe_dump([{"hosts": host, "gather_facts": False, "tasks": tasks}]))
        return self.play(playbook, *options, succeeds=succeeds)

    def role(self, host, name, *options, succeeds=True, **arguments):
        """Runs one role alone. Returns the run and the role's result."""
        saved = self.scratch / "result.json"
        saved.unlink(missing_ok=True)
        use = {
            "import_role": {"name": f"tensorsmith.hpc.{name}"},
            "vars": {f"{name}_{key}": value for key, value in arguments.items()},
        }
        save = {"copy": {"content": f"{{{{ {name}_result | to_json }}}}", "dest": str(saved)}}
        local = {"delegate_to": "localhost", "changed_when": False, "check_mode": False, "diff": False}
        run = self.tasks(host, [use, save | local], *options, succeeds=succeeds)
        return run, json.loads(saved.read_text()) if succeeds else None

    def offline(self, name, script):
        """Runs a shell script on a node, in a network with only loopback."""
        loopback = (
            "import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))"
        )
        return self.node(name).run("unshare --net sh -c %s", f"python3 -c {shlex.quote(loopback)} && {script}")

    def login(self, name, script, user="student"):
        """Runs a script in a login shell, which has the `module` command."""
        return self.node(name, user).run("bash -lec %s", script)

    def roomy_build_dir(self, name):
        """A setting under which a full build can be planned on a small disk. The room is a stand-in: never fill it."""
        self.node(name).check_output("mount -t tmpfs -o size=100g,nr_inodes=2m tmpfs /mnt")
        return {"tensorflow_build_dir": "/mnt/build"}

    def plan(self):
        return json.loads((self.scratch / "reports/plan.json").read_text())

    def files(self, name):
        """Every file of a node, with its size and time, but for what logging in touches."""
        noise = r"-path '*/.ansible' -o -path /tmp -o -path /var/log"
        return self.node(name).check_output(
            rf"find / -xdev \( {noise} \) -prune -o ! -type d -printf '%p %s %T@\n' | sort"
        )


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """The scenario's own nodes, after converge."""
    state = Path(f"/var/tmp/tensorsmith-lab.{os.environ['MOLECULE_SCENARIO_NAME']}")
    return Lab(state, Path(os.environ["MOLECULE_INVENTORY_FILE"]).parent, tmp_path_factory.mktemp("lab"))


@pytest.fixture
def new_lab(tmp_path):
    """Makes a lab of new nodes."""

    def make(*names):
        nodes.up(tmp_path / "lab", names, owner=os.getpid())
        variables = f"[all:vars]\nansible_ssh_common_args='-F {tmp_path}/lab/ssh_config'\n"
        (tmp_path / "inventory").write_text("".join(f"{name}\n" for name in names) + variables)
        return Lab(tmp_path / "lab", tmp_path / "inventory", tmp_path)

    yield make
    nodes.down(tmp_path / "lab")


@pytest.fixture
def bare(new_lab):
    """A lab with one new node, named bare."""
    return new_lab("bare")
