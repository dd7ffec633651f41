"""The variants after converge."""

import json

PREFIX = "/home/scientist/.local/opt/tensorflow"
DGEMM = """#include <mkl.h>
#include <stdio.h>
int main(void) {
  double a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8}, c[4];
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, a, 2, b, 2, 0, c, 2);
  printf("%g %g %g %g", c[0], c[1], c[2], c[3]);
}"""


def python(lab, variant, script):
    return lab.node("node", "scientist").check_output(f". {PREFIX}/activate {variant} && python -c %s", script)


def checks(lab, variant):
    release = lab.node("node").check_output(f"basename $(readlink {PREFIX}/nodes/node/{variant})")
    record = json.loads(lab.node("node").file(f"{PREFIX}/state/{release}/verification.json").content)
    return {check["name"]: check["detail"] for check in record["checks"]}


def test_a_conda_release_runs_tensorflow_with_the_blas_that_was_chosen(lab):
    script = "import os, sys, tensorflow as tf; print(os.path.isdir(sys.prefix + '/conda-meta'), int(tf.add(1, 2)))"
    assert python(lab, "conda", script) == "True 3"
    assert [checks(lab, name)["blas"] for name in ("conda", "openblas")] == ["NumPy uses mkl", "NumPy uses openblas"]


def test_condas_own_programs_do_not_hide_the_systems(lab):
    assert lab.node("node").run(f"ls {PREFIX}/releases/*/env/bin/openssl").succeeded
    assert not lab.node("node").file(f"{PREFIX}/bin/openssl").exists


def test_onednn_kernels_ran_and_xla_compiled(lab):
    for variant in ("conda", "intel"):
        assert checks(lab, variant)["onednn"].startswith("ran ")
        assert checks(lab, variant)["xla"].startswith("compiled")


def test_doctor_notices_that_a_user_has_switched_onednn_off(lab):
    done = lab.node("node", "scientist").run(f"TF_ENABLE_ONEDNN_OPTS=0 {PREFIX}/bin/tensorsmith doctor")
    assert "BROKEN onednn          no oneDNN kernel ran" in done.stdout


def test_an_openmp_build_runs_on_intels_openmp_which_its_children_do_not_inherit(lab):
    script = (
        "import os, tensorflow; print(os.environ.get('LD_PRELOAD'), "
        "*{line.split()[-1] for line in open('/proc/self/maps') if 'libiomp5' in line})"
    )
    inherited, loaded = python(lab, "intel", script).split()
    assert inherited == "None"
    assert loaded.startswith(f"{PREFIX}/tools/mkl/")


def test_a_program_links_against_the_installed_mkl_and_computes(lab):
    compiler = lab.role("node", "toolchain", prefix=PREFIX)[1]["compiler"]["path"]
    root = python(lab, "intel", "import os; print(os.environ['MKLROOT'])")
    link = f"{compiler} -xc - -I{root}/include -L{root}/lib -Wl,-rpath,{root}/lib -lmkl_rt -o dgemm"
    assert lab.node("node", "scientist").check_output(f"echo %s | {link} && ./dgemm", DGEMM) == "19 22 43 50"
    run, site = lab.role("node", "mkl", path=root)
    assert (run.changed("node"), site["openmp"]) == (0, f"{root}/lib/libiomp5.so")
