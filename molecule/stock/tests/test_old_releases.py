"""The official 1.15 and 2.0 after converge."""

import pytest

ACTIVATE = "/home/scientist/.local/opt/tensorflow/activate"
SESSION = """
import gast, pkg_resources, sys, tensorflow as tf
with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    product = session.run(tf.matmul([[1.0, 2.0]], [[3.0], [4.0]])).item()
print(tf.__version__, "%d.%d" % sys.version_info[:2], pkg_resources.get_distribution("gast").version, product)
"""


@pytest.mark.parametrize(("variant", "version"), [("one", "1.15.5"), ("two", "2.0.4")])
def test_an_old_release_computes_on_python_37_with_its_pins(lab, variant, version):
    said = lab.node("node", "scientist").check_output(f". {ACTIVATE} {variant} && python -c %s", SESSION)
    assert said == f"{version} 3.7 0.2.2 11.0"
