"""Compiles small programs on a node, against an official wheel's headers.

An official wheel has its release's own Eigen, Abseil and TensorFlow headers. The compiler, the flags and the edits
are those of a real plan, made from this node's survey with another CPU's flags in it.
"""

import json
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import archspec.cpu
import pytest
from ansible_collections.tensorsmith.hpc.plugins.module_utils._diagnosis.diagnose import diagnose
from ansible_collections.tensorsmith.hpc.plugins.module_utils._known.table import ROWS
from ansible_collections.tensorsmith.hpc.plugins.module_utils._source.fixes import apply_fixes
from lab.wheels import official_wheel
from planned_flags import KERNEL, flags_of

PROGRAMS = Path(__file__).parent.parent / "programs"
# Where the source tree has the headers that a wheel has at the top of its include folder.
IN_THE_TREE = {"xla": "third_party/xla/xla", "tsl": "third_party/xla/third_party/tsl/tsl"}
NEEDED = re.compile(r"tensorflow/include/(?!external/(llvm|com_github_grpc|onednn|envoy)|tensorflow/compiler/)")
HERE = set(Path("/proc/cpuinfo").read_text().split())
RUNS = {
    "haswell": "avx2" in HERE,
    "x86_64_v4": "avx512dq" in HERE,
    "sapphirerapids": {"avx512_fp16", "amx_tile"} <= HERE,
}


class Matrix:
    def __init__(self, lab):
        self.lab, self.node, self.compilers = lab, lab.node("node"), {}
        self.shared = lab.state / "shared"
        shutil.copytree(PROGRAMS, self.shared / "programs")
        lab.play("playbooks/plan.yml")
        survey = json.loads((lab.scratch / "reports/surveys/node.json").read_text())
        flags = " ".join(archspec.cpu.TARGETS["sapphirerapids"].features)
        self.survey = survey | {"cpu": {"vendor_id": "GenuineIntel", "flags": flags}}

    def plan(self, succeeds=True, **settings):
        (self.lab.scratch / "surveys").mkdir(exist_ok=True)
        (self.lab.scratch / "surveys/node.json").write_text(json.dumps(self.survey))
        given = {f"tensorflow_{name}": value for name, value in settings.items()}
        self.lab.play(
            "playbooks/plan.yml", succeeds=succeeds, tensorflow_surveys=str(self.lab.scratch / "surveys"), **given
        )
        return self.lab.plan()

    def compiler(self, planned):
        family, version = planned["compiler"].lower().split()[:2]
        if (family, version) not in self.compilers:
            origin = "conda-forge" if "(" in planned["compiler"] else "auto"
            self.compilers[family, version] = self.lab.role(
                "node", "toolchain", compiler=family, version=version, origin=origin
            )[1]["compiler"]
        return self.compilers[family, version]

    def headers(self, version, fixes):
        """The include folder on the node. The edits are made through a tree of links to it."""
        home = self.shared / "-".join([version, *fixes])
        if not home.exists():
            with zipfile.ZipFile(official_wheel(f"tensorflow-cpu=={version}", "3.11")) as wheel:
                wheel.extractall(home, [name for name in wheel.namelist() if NEEDED.match(name)])
            for name, place in {"tensorflow": "tensorflow", **IN_THE_TREE}.items():
                (home / "tree" / place).parent.mkdir(parents=True, exist_ok=True)
                (home / "tree" / place).symlink_to(home / "tensorflow/include" / name)
            apply_fixes(home / "tree", fixes)
        return f"/shared/{home.name}/tensorflow/include"

    def attempt(self, planned, program, cpu, without=None):
        """Compiles it, and runs it if this machine can. `without` is a row whose remedy is left out."""
        fixes = [name for name in planned["fixes"] if name != without and name == "avx512-quantized-casts"]
        left_out = [flag.removeprefix("--copt=") for flag in ROWS[without].flags] if without else []
        flags = [flag for flag in flags_of(planned, KERNEL) if flag not in left_out]
        compiler, include = self.compiler(planned), self.headers(planned["version"], fixes)
        command = [
            compiler["path"],
            "-std=c++17",
            "-O1",
            "-w",
            *flags,
            f"-I{include}",
            f"/shared/programs/{program}.cc",
        ]
        if "int main(" not in (PROGRAMS / f"{program}.cc").read_text():
            return self.node.run(shlex.join([*command, "-fsyntax-only"]))
        done = self.node.run(shlex.join([*command, "-o", "/tmp/program", "-lstdc++", "-lm"]))
        return self.node.run("/tmp/program") if done.succeeded and RUNS[cpu] else done

    def skip_unless_it_runs(self, cpu):
        if not RUNS[cpu]:
            pytest.skip(f"this machine cannot run code for {cpu}")

    def kinds(self, done):
        (self.lab.scratch / "log").write_text(done.stderr)
        return [finding.kind for finding in diagnose(self.lab.scratch / "log").findings]


@pytest.fixture(scope="session")
def matrix(lab):
    return Matrix(lab)
