"""An ordinary user's first day, and then the admin's changes. The tests build on each other, in this order."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from lab import image

PREFIX = "/shared/tensorflow"
PAGE = (Path(__file__).parents[3] / "docs/using.md").read_text().replace("/opt/tensorflow", PREFIX)
STATE = """
import json, os, sys
def state(_=None):
    maps = open("/proc/self/maps").read()
    release = sys.modules["_tensorsmith_startup"].__file__.split("/")[-6]
    return [release, "libtcmalloc" in maps, "TF_NUM_INTRAOP_THREADS" in os.environ]
"""
SHOW = f"{STATE}print(json.dumps(state()))"
POOL = f"""{STATE}
def work(number):
    import tensorflow as tf
    return [float(tf.square(number)), *state()]
if __name__ == "__main__":
    import multiprocessing
    print(json.dumps(multiprocessing.get_context("spawn").Pool(2).map(work, [2, 3])))
"""
NOTEBOOK = """
import sys, nbclient, nbformat
book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in sys.argv[2:]])
nbclient.NotebookClient(book, kernel_name=sys.argv[1], timeout=120).execute()
print(*(each.text for cell in book.cells for each in cell.outputs if each.get("name") == "stdout"), sep="", end="")
"""
SMALL = {
    "tensorflow_package": "tflite_runtime",
    "tensorflow_prefix": "/shared/small",
    "tensorflow_modulefiles": "",
    **dict.fromkeys((f"tensorflow_{name}" for name in ("modules", "requirements", "compiled_packages", "checks")), ""),
}


def blocks(kind):
    return re.findall(rf"(?ms)^```{kind}\n(.*?)^```", PAGE)


def types(lab, script, module="tensorflow"):
    done = lab.login("node1", f"cd /shared/work; {f'module load {module}' if module else ':'}\n{script}")
    assert done.rc == 0, script + done.stdout + done.stderr
    return done.stdout.strip()


def save(lab, name, text):
    types(lab, f"printf %s {shlex.quote(text)} >{name}")


def live(lab, prefix=PREFIX):
    return lab.node("node1").check_output(f"basename $(readlink -f {prefix}/nodes/node1/.default)")


@pytest.fixture
def whole(lab):
    return [live(lab), True, True]


def test_the_commands_of_the_researchers_page(lab):
    said = [types(lab, block, module="") for block in blocks("sh")]
    assert len(said) == 4 and said[0].startswith("2.") and said[3].count("Registered the kernel") == 2


def test_the_module_explains_itself_and_loads_what_the_release_needs(lab):
    assert "tensorsmith venv" in types(lab, "module help tensorflow 2>&1")
    assert types(lab, "echo $LOADEDMODULES ${PYTHONPATH-}") == "mpi/4.1:tensorflow/2.22.0"
    assert types(lab, "module unload tensorflow; echo $LOADEDMODULES") == ""


def test_every_program_on_the_path_starts(lab):
    names = set(types(lab, f"ls {PREFIX}/bin").split())
    assert {"pip", "saved_model_cli", "cowsay"} <= names and "tensorboard" not in names
    for name in names:
        assert "Traceback" not in types(lab, f"{name} --help 2>&1 </dev/null || true"), name


def test_pip_lists_and_says_how_to_install(lab):
    assert re.search(r"(?m)^cowsay +6\.0", types(lab, "pip list"))
    for user in ("student", "root"):
        for pip in ("pip", "python -m pip"):
            done = lab.login("node1", f"module load tensorflow; {pip} install tabulate", user)
            assert (done.rc, done.stderr.count("\n")) == (1, 1) and "tensorsmith venv" in done.stderr


def test_children_have_the_allocator_and_the_settings(lab, whole):
    save(lab, "pool.py", POOL)
    assert json.loads(types(lab, "python pool.py")) == [[4, *whole], [9, *whole]]
    executable = "$(python -c 'import sys; print(sys.executable)')"
    assert json.loads(types(lab, f"env -i {executable} -c {shlex.quote(SHOW)}")) == whole


def test_pythons_own_venv_sees_tensorflow(lab, whole):
    types(lab, "python -m venv --system-site-packages own && own/bin/pip install -q pyfiglet")
    said = types(
        lab, f". own/bin/activate; pyfiglet --version; python -c {shlex.quote('import tensorflow' + SHOW)}", ""
    )
    assert json.loads(said.splitlines()[-1]) == whole
    types(lab, "python -m venv --without-pip plain && ! plain/bin/python -c 'import numpy'")


def test_a_notebook_runs_in_each_kernel(lab, whole):
    types(
        lab, f"python -m venv --without-pip jupyter && {PREFIX}/bin/pip -q --python jupyter/bin/python install nbclient"
    )
    assert lab.login("node1", "module load tensorflow; tensorsmith kernel --site --name shared", "root").rc == 0
    for kernel, more in (("tensorflow", ""), ("tensorflow-project", "import tabulate"), ("shared", "")):
        cells = [
            f"{more}\nimport tensorflow as tf; print(int(tf.add(1, 2)))",
            SHOW,
            "!python -c 'import cowsay; print(7)'",
        ]
        said = types(lab, shlex.join(["jupyter/bin/python", "-c", NOTEBOOK, kernel, *cells]), module="")
        assert list(map(json.loads, said.splitlines())) == [3, whole, 7]


def test_the_custom_op_and_mpi4py_were_compiled_here(lab):
    assert types(lab, "python -c 'import doubler; print(doubler.double([21.0]).numpy())'") == "[42.]"
    code = "from mpi4py import MPI; total = MPI.COMM_WORLD.allreduce(2); MPI.COMM_WORLD.rank or print(total)"
    assert types(lab, f"mpirun --oversubscribe -n 2 python -c '{code}'") == "4"
    assert "manylinux" not in types(lab, f"cat {PREFIX}/releases/*/env/lib/*/site-packages/mpi4py-*/WHEEL")


def test_the_pages_batch_scripts(lab):
    """The lab has no GPU to ask for, so that line is left out. A proxy that is not there must not be used."""
    save(lab, "train.py", blocks("python")[0])
    results = []
    for script in blocks("bash"):
        save(lab, "job.sh", script.replace("#SBATCH --gres=gpu:4\n", ""))
        said = types(lab, "http_proxy=http://127.0.0.1:9 no_proxy= timeout 600 sbatch -W -o out job.sh; cat out", "")
        results.append(re.findall(r"\d replicas, weight [\d.]+", said))
    assert results == [["1 replicas, weight 1.00"], *[["2 replicas, weight 1.50"] * 2] * 2]


def test_the_images_run_with_our_settings(lab, whole):
    wrong = lab.play("playbooks/package.yml", succeeds=False, tensorflow_package_base=__file__)
    assert "not a complete tar file" in wrong.words
    base, packages = lab.scratch / "base.tar", lab.scratch / "reports/packages"
    leaner = ["--exclude=*python3*", "--exclude=./dev/*", "--exclude=./var/lib/apt", "--exclude=./usr/share"]
    subprocess.run(["tar", "-cf", base, *leaner, "-C", image.image(), "."], check=True)
    assert lab.play("playbooks/package.yml", tensorflow_package_base=str(base)).changed("node1") == 1
    assert lab.play("playbooks/package.yml", tensorflow_package_base=str(base)).changed("node1") == 0
    ((sif,), (oci,)) = packages.glob("*.sif"), packages.glob("*.oci")
    ssh = ["ssh", "-F", lab.state / "ssh_config", "student@node1"]
    for made, name in ((sif, "tensorflow.sif"), (oci, "tensorflow.oci")):
        with made.open("rb") as stream:
            subprocess.run([*ssh, f"cat >/shared/work/{name}"], stdin=stream, check=True)
        made.unlink()
    lab.node("node1").check_output(
        f"{PREFIX}/tools/micromamba create -qy -r /opt/mamba -p /opt/apptainer -c conda-forge apptainer squashfs-tools"
    )
    code = shlex.quote(f"import doubler\nassert doubler.double([1.0]) == 2{SHOW}")
    apptainer = "PATH=/opt/apptainer/bin:$PATH apptainer -q exec --unsquash --contain --no-mount cwd"
    assert json.loads(types(lab, f"{apptainer} tensorflow.sif python -c {code}", "")) == whole
    index = json.loads(types(lab, "tar -xOf tensorflow.oci index.json; rm tensorflow.oci tensorflow.sif"))
    assert index["manifests"][0]["annotations"]["org.opencontainers.image.ref.name"].startswith("tensorsmith-")


def test_a_lock_gives_the_same_packages(lab):
    listing = "/shared/small/bin/pip list --format=freeze"
    lab.play("site.yml", **SMALL, tensorflow_version="2.13", tensorflow_pip_packages="cowsay==6.0,packaging<24")
    before, first = types(lab, listing), live(lab, "/shared/small")
    lock = lab.scratch / "reports/locks" / lab.plan()["builds"][0]["releases"][0]["lock"]
    assert lock.read_text().strip() == types(lab, f"cat /shared/small/releases/{first}/pylock.toml")
    lab.play("site.yml", **SMALL, tensorflow_lock=str(lock), tensorflow_pip_packages="cowsay")
    assert types(lab, listing) == before and live(lab, "/shared/small") == first


def test_a_failed_check_or_build_leaves_the_live_release(lab):
    before, script = live(lab, "/shared/small"), lab.scratch / "model.sh"
    script.write_bytes(b"#!/bin/sh\r\npython -c 'import cowsay' # {{ no template }}\r\n")
    said = lab.play("site.yml", succeeds=False, **SMALL | {"tensorflow_checks": str(script)})
    assert "No module named 'cowsay'" in said.words
    assert "Failed: site: model.sh" in (lab.scratch / "reports/report.html").read_text()
    said = lab.play("site.yml", succeeds=False, **SMALL | {"tensorflow_compiled_packages": "mpi4py"})
    assert "mpi4py does not build" in said.words and "mpi.h" in said.words
    assert live(lab, "/shared/small") == before


def test_a_venvs_children_keep_its_release_through_a_switch(lab):
    before = live(lab, "/shared/small")
    job = f"""
import os, subprocess, sys, time
open("started", "w").close()
while not os.path.exists("switched"):
    time.sleep(0.2)
subprocess.run([sys.executable, "-c", {SHOW!r}])
"""
    types(
        lab, f"/shared/small/bin/tensorsmith venv small; setsid -f small/bin/python -c {shlex.quote(job)} >child 2>&1"
    )
    lab.play(
        "site.yml",
        **SMALL,
        tensorflow_version="2.13",
        tensorflow_variants={"default": {}, "more": {"pip_packages": "cowsay"}},
    )
    assert json.loads(types(lab, "touch switched; until [ -s child ]; do sleep 1; done; cat child"))[0] == before
    assert json.loads(types(lab, f"small/bin/python -c {shlex.quote(SHOW)}"))[0] == live(lab, "/shared/small") != before


def test_a_variants_programs_are_its_own(lab):
    found = "module use /shared/small/modules; module load tensorflow/{}; command -v cowsay || tensorsmith --version"
    assert "/cowsay" in types(lab, found.format("more"), "")
    assert types(lab, found.format("2.13.0"), "").startswith("tensorsmith ")


def test_horovod_on_a_release_of_its_time(lab):
    own = {"tensorflow_version": "2.12", "tensorflow_package": "tensorflow", "tensorflow_modules": "mpi/4.1"}
    lab.play("site.yml", **SMALL | own | {"tensorflow_compiled_packages": "horovod==0.28.1"})
    code = "import tensorflow as tf, horovod.tensorflow as h; h.init()\n"
    code += "mean = h.allreduce(tf.constant(h.rank() + 1.0)); h.rank() or print(float(mean))"
    script = f"module use /shared/small/modules; ml tensorflow/2.12.1; mpirun --oversubscribe -n 2 python -c '{code}'"
    assert types(lab, script, "") == "1.5"
