"""`tensorsmith freeze` and `tensorsmith.load`, with the real TensorFlow, LiteRT and OpenVINO."""

import json
from pathlib import Path

import pytest
from fleet import ROOT

pytestmark = pytest.mark.installs

INSIDE = Path(__file__).with_name("inside")
LAYERS = """
import keras, tf_keras  # which only the user's environment has

class Doubled(keras.layers.Layer):
    def call(self, x):
        return 2 * x
"""
MAKE = """
import keras, numpy, own_layers
layers = keras.layers
model = keras.Sequential([keras.Input((None, 256)), layers.Dense(256, "softplus"), own_layers.Doubled(name="y")])
model.save("own.keras")
x = numpy.random.RandomState(0).uniform(-200, 200, (7, 3, 90, 256)).astype("float32")
x[-1, 0, 0, 0] = numpy.nan
numpy.savez("right.npz", x=x, y=[model(each) for each in x])
keras.Sequential([keras.Input((4, 3), batch_size=1), layers.GRU(2, stateful=True)]).save("stateful.keras")
"""
USE = """
import multiprocessing, sys, numpy, tensorsmith

if __name__ == "__main__":
    model, right = tensorsmith.load("fast"), numpy.load("right.npz")
    model(right["x"][0])
    print(model.engine, "tensorflow" in sys.modules)
    model(right["x"][-1])  # TensorFlow's threads now run too, and a fork loses them
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            results = pool.map_async(model, right["x"], chunksize=1).get(120)
        numpy.testing.assert_allclose([each["y"] for each in results], right["y"], rtol=1e-3, atol=1e-3)
"""


@pytest.mark.parametrize(("onednn", "chosen"), [(0, ""), (1, "nan_is_passed_on")])
def test_the_parts_that_need_tensorflow(shell, onednn, chosen):
    options = f"-q -p no:cacheprovider -c /dev/null --rootdir {INSIDE} --confcutdir {INSIDE}"
    variables = f"TF_ENABLE_ONEDNN_OPTS={onednn} PYTHONPATH={ROOT}/.collections"
    done = shell(f"{variables} python -B -m pytest {options} -k '{chosen}' {INSIDE}")
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]


def test_a_user_freezes_their_own_layer_and_gives_the_result_to_a_pool(shell):
    for name, text in {"own_layers.py": LAYERS, "make.py": MAKE, "use.py": USE}.items():
        Path(name).write_text(text)
    assert shell("python make.py").returncode == 0
    done = shell(
        "tensorsmith freeze --json --import own_layers --engine openvino --shape input_layer=1,8,256 own.keras fast"
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["engines"][0]["only_timed_shape"] == ""
    # The load of an earlier release reads this key, and has no guards.
    assert json.loads(Path("fast/engine.json").read_text())["engine"] == "tf"
    done = shell("python use.py", own=False)
    assert (done.returncode, done.stdout) == (0, "openvino False\n"), done.stderr

    done = shell("tensorsmith freeze stateful.keras never", own=False)
    assert done.returncode == 2 and "The model keeps state" in done.stderr and len(done.stderr.splitlines()) == 3
    assert not [*Path().glob("never"), *Path().glob(".frozen-*")]
