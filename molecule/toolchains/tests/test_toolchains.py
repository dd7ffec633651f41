import hashlib
import io
import shlex
import zipfile

import pytest
from ansible_collections.tensorsmith.hpc.plugins.module_utils._base.versions import Range, major
from ansible_collections.tensorsmith.hpc.plugins.module_utils._bazel import command
from ansible_collections.tensorsmith.hpc.plugins.module_utils._nvidia.mirror import rewrite_rule
from ansible_collections.tensorsmith.hpc.plugins.module_utils._source.tree import Tree
from ansible_collections.tensorsmith.hpc.plugins.module_utils._tools.build_options import Options
from ansible_collections.tensorsmith.hpc.plugins.module_utils._tools.find_compilers import Compiler
from lab.programs import official_bazel

BAZELS = ["4.2.2", "5.4.1", "6.5.0", "7.7.1", "9.0.0"]
TREE = Tree("2.20.0", Range("4.0.0", "9"), "7.4.1", wheel_target=True, pythons=("3.11",), wheel_type=True)
# A tool that the build compiles and runs, and a program for the target. Each says how it was compiled.
WORKSPACE = {
    "WORKSPACE": "",
    ".bazelrc": "build:opt --copt=-Wno-sign-compare\n",
    "BUILD": 'cc_binary(name="say", srcs=["say.cc"])\n'
    'genrule(name="said", tools=[":say"], outs=["said.txt"], cmd="$(location :say) >$@")\n',
    "say.cc": """#include <iostream>
int main() {
#ifdef __SSE4_2__
  std::cout << "tuned ";
#endif
#ifdef _LIBCPP_VERSION
  std::cout << "libc++ ";
#endif
  std::cout << __VERSION__ << std::endl;
}
""",
}


def bazel(lab, version, arguments, path="/usr/bin:/bin", prefix="/opt/tensorflow", files=None, first=""):
    """Runs Bazel with no network in a new small workspace."""
    node = lab.node("node")
    node.check_output("rm -rf /root/w && mkdir /root/w")
    for name, text in (WORKSPACE | (files or {})).items():
        node.check_output("printf %%s %s > /root/w/%s", text, name)
    words = [
        "env",
        f"PATH={path}",
        f"{prefix}/tools/bazel/{version}/bazel",
        "--batch",
        "--output_base=/root/w/.out",
        *arguments,
    ]
    return lab.offline("node", f"cd /root/w && {first}{shlex.join(words)}")


@pytest.mark.parametrize("version", BAZELS)
def test_each_bazel_accepts_every_flag_that_we_give_it(lab, version):
    clang = Compiler("clang", "18.1.8", "site", "/apps/bin/clang", "/apps/lib")
    setup = command.Setup(
        version, "3.11", clang, 2, 4096, command.COMPILER_VARIABLES, {"rules_cc": "/opt/repositories/rules_cc"}
    )
    flags = command.flags(TREE, Options(cpu_flags=("-march=haswell",), libcxx=True), setup)
    done = bazel(lab, version, ["info", "release", *flags])
    assert done.succeeded, done.stderr
    assert done.stdout.startswith(f"release {version}")
    assert "WARNING: Option" not in done.stderr  # such as one that is deprecated
    assert bazel(lab, version, ["info", "release", *flags, "--config=none"]).rc == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"compiler": "gcc", "version": "11"}, "11.3.0"),
        ({"compiler": "gcc", "version": "7"}, "7.5.0"),
        ({"compiler": "gcc", "version": "13"}, "13.4.0"),
        ({"compiler": "clang", "version": "16", "libcxx": True}, "libc++ Debian Clang 16"),
        ({"compiler": "clang", "version": "18", "libcxx": True}, "libc++ Clang 18"),
    ],
    ids=["debian-gcc", "old-conda-gcc", "new-conda-gcc", "debian-clang-libcxx", "conda-clang-libcxx"],
)
def test_each_kind_of_compiler_builds_under_bazel(lab, arguments, words):
    _, result = lab.role("node", "toolchain", **arguments)
    assert lab.role("node", "toolchain", **arguments)[0].changed("node") == 0
    compiler = Compiler(**result["compiler"])
    rules = {name: f"/opt/repositories/{name}" for name in ("rules_cc", "rules_java")}
    options = Options(cpu_flags=("-march=nehalem",), libcxx=arguments.get("libcxx", False))
    flags = command.flags(TREE, options, command.Setup("6.5.0", "3.11", compiler, 2, 4096, (), rules))
    done = bazel(lab, "6.5.0", ["build", *flags, ":say", ":said"], f"{compiler.path.rpartition('/')[0]}:/usr/bin:/bin")
    assert done.succeeded, done.stderr
    assert lab.node("node").check_output("/root/w/bazel-bin/say").startswith(f"tuned {words}")
    assert lab.node("node").check_output("cat /root/w/bazel-bin/said.txt").startswith(words)


def test_a_compiler_from_a_real_module_is_planned_and_judged(lab):
    _, result = lab.role("node", "toolchain", compiler="gcc", version="13")
    folder = result["compiler"]["path"].rpartition("/")[0]
    lab.node("node").check_output("echo %s > /etc/lmod/modules/gcc/13.lua", f'prepend_path("PATH", "{folder}")')
    lab.play("playbooks/plan.yml", tensorflow_version="2.18", tensorflow_modules=["gcc/13"])
    (build,) = lab.plan()["builds"]
    assert build["compiler"] == "GCC 13.4.0 (site)"
    assert any(word.startswith("--host_linkopt=-Wl,-rpath,") for word in build["command"])
    run = lab.play("playbooks/plan.yml", succeeds=False, tensorflow_version="2.14", tensorflow_modules=["gcc/13"])
    assert "cannot be built with GCC 13.4.0" in run.output


@pytest.mark.parametrize(("version", "java"), [("0.26.1", "1.8."), ("7.4.1", "21.")])
def test_a_bootstrap_gets_the_right_jdk(lab, version, java):
    """The JDK is real. No package registry has Bazel's source archive, so a stand-in takes its place."""
    script = (
        'mkdir output; printf \'#!/bin/sh\\necho "%s"\\n\' "$("$JAVA_HOME/bin/javac" -version 2>&1) '
        '$EXTRA_BAZEL_ARGS" >output/bazel; chmod +x output/bazel'
    )
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as bundle:
        bundle.writestr("compile.sh", script)
    (lab.scratch / "dist.zip").write_bytes(archive.getvalue())
    lab.tasks(
        "node",
        [
            {"file": {"path": f"/mirror/{version}", "state": "directory"}},
            {"copy": {"src": str(lab.scratch / "dist.zip"), "dest": f"/mirror/{version}/bazel-{version}-dist.zip"}},
        ],
    )
    arguments = {
        "version": version,
        "origin": "source",
        "mirror": "file:///mirror",
        "sha256": hashlib.sha256(archive.getvalue()).hexdigest(),
    }
    _, result = lab.role("node", "bazel", **arguments)
    said = lab.node("node").check_output(f"{result['bazel']} help")
    assert said.startswith(f"javac {java}")
    assert ("--host_javabase" in said) == (major(version) < 6)
    assert lab.role("node", "bazel", **arguments)[0].changed("node") == 0


def test_the_official_bazel_of_tensorflow_1_15_is_accepted_and_builds_with_our_flags(lab):
    binary = official_bazel("0.26.1")
    copy = {"src": str(binary), "dest": f"/mirror/0.26.1/{binary.name}"}
    lab.tasks("node", [{"file": {"path": "/mirror/0.26.1", "state": "directory"}}, {"copy": copy}])
    digest = hashlib.sha256(binary.read_bytes()).hexdigest()
    arguments = {
        "version": "0.26.1",
        "origin": "binary",
        "mirror": "file:///mirror",
        "sha256": digest,
        "prefix": "/opt/old",
    }
    _, result = lab.role("node", "bazel", **arguments)
    assert lab.role("node", "bazel", **arguments)[0].changed("node") == 0
    assert lab.role("node", "bazel", version=result["bazel"])[1]["version"] == "0.26.1"

    compiler = Compiler(**lab.role("node", "toolchain", compiler="gcc", version="7")[1]["compiler"])
    tree, setup = Tree("1.15.5", Range("0.24.1", "0.26.1"), "0.26.1"), command.Setup("0.26.1", "3.7", compiler, 2, 4096)
    for runs_on_builder, tool in ((False, "7.5.0"), (True, "tuned 7.5.0")):
        flags = command.flags(tree, Options(cpu_flags=("-march=nehalem",), runs_on_builder=runs_on_builder), setup)
        path = f"{compiler.path.rpartition('/')[0]}:/usr/bin:/bin"
        done = bazel(lab, "0.26.1", ["build", *flags, ":said"], path, prefix="/opt/old")
        assert done.succeeded, done.stderr
        assert lab.node("node").check_output("cat /root/w/bazel-bin/said.txt") == tool


def test_python_h_compiles_with_a_compiler_from_conda_forge(lab):
    compiler = lab.role("node", "toolchain", compiler="gcc", version="7")[1]["compiler"]["path"]
    home = lab.role("node", "python_env", python="3.7")[1]["python"].rpartition("/bin/")[0]
    done = lab.node("node").run(
        f"echo '#include <Python.h>' | {compiler} -I{home}/include/python3.7m -xc -fsyntax-only -"
    )
    assert done.succeeded, done.stderr


@pytest.mark.parametrize("version", ["6.5.0", "7.7.1"])
def test_bazel_takes_nvidias_files_from_the_sites_mirror(lab, version):
    """The mirror is on loopback, in a network with nothing else."""
    nvidia = "developer.download.nvidia.com/compute/cuda/redist/a.json"
    urls = [f"https://storage.googleapis.com/mirror.tensorflow.org/{nvidia}", f"https://{nvidia}"]
    files = {
        "WORKSPACE": 'load("//:get.bzl", "get")\nget(name="got")\n',
        "get.bzl": f'def _get(c):\n  c.download({urls}, "a.json")\n  c.file("BUILD")\nget = repository_rule(_get)\n',
        "rules.cfg": rewrite_rule("http://127.0.0.1:8000/nvidia/"),
    }
    serve = (
        "mkdir -p m/nvidia/cuda/redist && echo mirrored > m/nvidia/cuda/redist/a.json && "
        "(timeout 100 python3 -m http.server -b 127.0.0.1 -d m >/dev/null 2>&1 &) && sleep 2 && "
    )
    flags = ["--noenable_bzlmod", "--experimental_downloader_config=/root/w/rules.cfg"]
    done = bazel(lab, version, ["query", *flags, "@got//:BUILD"], files=files, first=serve)
    assert done.succeeded, done.stderr
    assert lab.node("node").check_output("cat /root/w/.out/external/got/a.json") == "mirrored"
