"""Starts and stops nodes. One supervisor process owns them, and removes them however it is told to end."""

from __future__ import annotations

import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from . import arm, machines
from .cache import LabError
from .image import image

START_SECONDS = 600  # An emulated machine takes about a minute.
AIR_GAPPED = "island"  # A node whose name starts with this is in a network with only loopback, sshd and all.


def running(state: Path) -> int | None:
    """The supervisor's process id, if this lab is up."""
    try:
        pid = int((state / "pid").read_text())
        arguments = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
    except (OSError, ValueError):
        return None
    return pid if "supervise" in arguments and str(state) in arguments else None


def up(state: Path, names: Sequence[str], owner: int | None = None) -> None:
    """Starts the nodes and writes `state/ssh_config`. They vanish when process `owner` ends."""
    if os.geteuid() != 0:
        raise LabError("The lab needs root, for its mounts and namespaces.")
    down(state)
    for name in names:
        machines.image() if name.startswith(machines.PREFIX) else _image_of(name)
    command = [sys.executable, "-m", "lab", "supervise", str(state), *names]
    owner = owner or _molecule_test()
    with subprocess.Popen(
        ["setsid", "--fork", *command, *(["--owner", str(owner)] if owner else [])],
        cwd=Path(__file__).parent.parent,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as supervisor:
        said = supervisor.communicate()[0]
    if said.strip() != "ready":
        raise LabError(f"The nodes did not start:\n{said}")


def down(state: Path) -> None:
    pid = running(state)
    if pid is not None:
        ended = os.pidfd_open(pid)
        os.kill(pid, signal.SIGTERM)
        select.select([ended], [], [], 300)
        os.close(ended)
    if (state / "key.pub").exists():
        shutil.rmtree(state)


def supervise(state: Path, names: Sequence[str], owner: int | None) -> None:
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0))
    watched = [os.pidfd_open(owner)] if owner else []
    nodes: list[subprocess.Popen[bytes]] = []
    state.mkdir(parents=True, mode=0o700)
    try:
        (state / "pid").write_text(str(os.getpid()))
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(state / "key")], check=True)
        ports = {}
        island = _island()
        (state / "island-network").symlink_to(f"/proc/{island}/ns/net")
        virtual = [name for name in names if name.startswith(machines.PREFIX)]
        links = [_free_port() for _ in virtual[1:]]
        for name in names:
            home = state / name
            ports[name] = _free_port()
            home.mkdir()
            if name in virtual:
                command = machines.command(home, ports[name], virtual.index(name) + 1, links)
            else:
                command = _container(home, ports[name], island)
            with (home / "log").open("wb") as log:
                command = ["setpriv", "--pdeathsig", "KILL", *command]
                nodes.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log))
            _wait_for_sshd(nodes[-1], home)
        (state / "ssh_config").write_text(_ssh_config(state, ports, island))
        print("ready", flush=True)
        with open(os.devnull, "w") as null:
            os.dup2(null.fileno(), 1)
            os.dup2(null.fileno(), 2)
        select.select(watched, [], [])
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for node in nodes:
            _halt(node)
        shutil.rmtree(state)


def _island() -> int:
    """A process in a network with only loopback, which all nodes can enter. It ends with this one."""
    script = "import fcntl, socket, struct, sys; fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))"
    command = [
        "setpriv",
        "--pdeathsig",
        "KILL",
        "unshare",
        "--net",
        sys.executable,
        "-uc",
        f"{script}; print(); import signal; signal.pause()",
    ]
    holder = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    if not (holder.stdout and holder.stdout.readline()):
        raise LabError("Cannot make a network namespace.")
    return holder.pid


def _image_of(name: str) -> Path:
    return arm.image() if name.startswith(arm.PREFIX) else image()


def _container(home: Path, port: int, island: int) -> list[str]:
    for part in ("root", "upper", "work"):
        (home / part).mkdir(parents=True)
    (home.parent / "shared").mkdir(exist_ok=True)
    shares = [f"{home.parent}/shared:/shared"]
    if home.name.startswith(arm.PREFIX):  # The kernel forgets the emulator when the last mount of this goes.
        shares.append("/proc/sys/fs/binfmt_misc:/run/emulators")
    else:  # The Arm node's user namespace has no rights over that network.
        shares.append(f"/proc/{island}/ns/net:/run/island")
    if bazel_cache := os.environ.get("TENSORSMITH_LAB_BAZEL_CACHE"):
        Path(bazel_cache).mkdir(parents=True, exist_ok=True)
        Path(bazel_cache).chmod(0o1777)
        shares.append(f"{bazel_cache}:/var/cache/bazel")
    namespaces = ["unshare", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child"]
    if home.name.startswith(AIR_GAPPED):
        namespaces[:0] = ["nsenter", f"--net=/proc/{island}/ns/net"]
    if home.name.startswith(arm.PREFIX):
        namespaces[:0] = arm.emulated()
    script = str(Path(__file__).with_name("boot.sh"))
    return [*namespaces, "sh", script, home.name, str(_image_of(home.name)), str(home), str(port), *shares]


def _halt(node: subprocess.Popen[bytes]) -> None:
    """Kills the node's process 1. `unshare` then returns once the whole namespace is empty."""
    if node.poll() is None:
        for child in Path(f"/proc/{node.pid}/task/{node.pid}/children").read_text().split() or [str(node.pid)]:
            os.kill(int(child), signal.SIGKILL)
    node.wait()


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _wait_for_sshd(node: subprocess.Popen[bytes], home: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while node.poll() is None and time.monotonic() < deadline:
        if any(words in (home / "log").read_text(errors="replace") for words in ("Server listening", machines.READY)):
            return
        time.sleep(0.05)
    raise LabError(f"{home.name}: {(home / 'log').read_text()}")


def _ssh_config(state: Path, ports: dict[str, int], island: int) -> str:
    hosts = "".join(f"Host {name}\n  Port {port}\n" for name, port in ports.items())
    relay = "exec 3<>/dev/tcp/127.0.0.1/%p; cat <&3 & cat >&3; kill $!"
    hosts += f"Host {AIR_GAPPED}*\n  ProxyCommand nsenter --net=/proc/{island}/ns/net bash -c '{relay}'\n"
    # A name that is not a node goes to a closed loopback port, never to the resolver.
    return hosts + (
        f"Host *\n  HostName 127.0.0.1\n  Port 1\n  User root\n  IdentityFile {state}/key\n  IdentitiesOnly yes\n"
        "  StrictHostKeyChecking no\n  UserKnownHostsFile /dev/null\n  LogLevel ERROR\n"
        # The tests connect thousands of times, and the default exchange of keys costs most of each time.
        "  KexAlgorithms curve25519-sha256\n  Ciphers aes128-gcm@openssh.com\n"
    )


def _molecule_test() -> int | None:
    """The `molecule test` that we run under, if any. After `molecule create`, nodes must outlive molecule."""
    pid = os.getppid()
    while pid > 1:
        arguments = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
        if "test" in arguments and any(Path(argument).name == "molecule" for argument in arguments[:3]):
            return pid
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    return None
