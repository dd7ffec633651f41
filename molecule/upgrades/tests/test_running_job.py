"""A TensorFlow job that goes on through an upgrade, a rollback and a prune. Then packages of what is live."""

COMPUTE = "import tensorflow as tf; print(tf.__version__, tf.matmul([[2.]], [[3.]]).numpy()[0, 0])"
VERSION = f"/opt/tensorflow/bin/python -c '{COMPUTE}'"
# It trains until told to stop, and then imports what it has not yet: the files must still be there.
JOB = """
import os, pathlib, time, tensorflow as tf
weight = tf.Variable(0.0)
while not os.path.exists("/tmp/stop"):
    with tf.GradientTape() as tape:
        loss = (weight - 3.0) ** 2
    weight.assign_sub(0.1 * tape.gradient(loss, weight))
    pathlib.Path("/tmp/running").exists() or pathlib.Path("/tmp/running").write_text(str(os.getpid()))
    time.sleep(0.2)
import pygments.lexers.fortran
print("finished", tf.__version__, round(float(weight), 3))
"""


def test_a_job_outlives_upgrades_a_rollback_and_a_prune(lab):
    user = lab.node("node", "scientist")
    user.check_output("setsid -f /opt/tensorflow/bin/python -c %s >/tmp/job.log 2>&1", JOB)
    user.check_output("timeout 120 sh -c 'until [ -e /tmp/running ]; do sleep 0.2; done'")
    for version in ("2.19.1", "2.20.0"):
        lab.play("site.yml", tensorflow_version=version)
    assert user.check_output(VERSION) == "2.20.0 6.0"

    offline = {"ansible_python_interpreter": "/usr/local/bin/island-python"}
    assert [lab.play("playbooks/rollback.yml", **offline).changed("node") for _ in range(2)] == [1, 0]
    assert user.check_output(VERSION) == "2.19.1 6.0"
    said = lab.play("playbooks/prune.yml", **offline).output
    assert [line.rpartition(": ")[2] for line in said.splitlines() if "kept " in line] == [
        "in use",
        "live",
        "it has been live, and is not retired",
    ]

    user.check_output("touch /tmp/stop && timeout 120 tail --pid $(cat /tmp/running) -f /dev/null")
    assert "finished 2.19.0 3.0" in user.file("/tmp/job.log").content_string
    assert "removed tensorflow-2.19.0" in lab.play("playbooks/prune.yml", tensorflow_keep_newest=2).output


def test_a_deb_installs_on_a_fresh_node_and_an_rpm_unpacks_there(lab, new_lab):
    runs = [lab.play("playbooks/package.yml", tensorflow_version="2.19.1") for _ in range(2)]
    assert [run.changed("node") for run in runs] == [1, 0]
    deb, rpm = (next(lab.scratch.glob(f"reports/packages/*.{kind}")) for kind in ("deb", "rpm"))
    fresh = new_lab("deb", "rpm")
    for package in (deb, rpm):
        (fresh.state / "shared" / package.name).hardlink_to(package)
    apt = "apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install"
    fresh.node("deb").check_output(f"{apt} lmod /shared/{deb.name}")
    fresh.node("rpm").check_output(f"{apt} libarchive-tools && bsdtar -C / -xf /shared/{rpm.name}")

    loaded = fresh.login(
        "deb", "module load tensorflow/2.19.1 && " + VERSION.removeprefix("/opt/tensorflow/bin/"), "scientist"
    )
    assert loaded.stdout.strip() == "2.19.1 6.0", loaded.stderr
    assert "ok     training" in fresh.node("deb", "scientist").check_output("/opt/tensorflow/bin/tensorsmith doctor")
    assert "tcmalloc" in fresh.node("deb", "scientist").check_output(
        "/opt/tensorflow/bin/python -c 'print(open(\"/proc/self/maps\").read())'"
    )
    assert fresh.node("rpm", "scientist").check_output(VERSION) == "2.19.1 6.0"
    assert fresh.node("rpm").file("/usr/share/modulefiles/tensorflow/current").exists
    fresh.node("deb").check_output("dpkg --remove $(dpkg-deb --field /shared/*.deb Package)")
    assert not fresh.node("deb").file("/opt/tensorflow").exists
