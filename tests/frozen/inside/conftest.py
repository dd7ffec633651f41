import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder_and_seeded(tmp_path, monkeypatch):
    import keras

    monkeypatch.chdir(tmp_path)
    keras.config.set_floatx("float32")
    keras.config.set_dtype_policy("float32")
    keras.utils.set_random_seed(0)
