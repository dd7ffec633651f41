"""A tuned script's result, as 0.3.0 stores it."""

import os
import shutil
from pathlib import Path

import pytest
from _in_release import script_choices

SAMPLE = Path(__file__).with_name("script-1")


@pytest.mark.parametrize(("own_threads", "threads"), [({}, "1"), ({"TF_NUM_INTRAOP_THREADS": "7"}, "7")])
def test_the_result_is_applied_and_the_users_own_value_wins(tmp_path, monkeypatch, capsys, own_threads, threads):
    monkeypatch.setattr(os, "environ", {"XDG_CONFIG_HOME": str(tmp_path), **own_threads})
    monkeypatch.setattr(script_choices, "_choices", {})
    monkeypatch.setattr(script_choices, "script_path", lambda: str(SAMPLE / "train.py"))
    stored = Path(script_choices.result_path("release", str(SAMPLE / "train.py")))
    stored.parent.mkdir(parents=True)
    shutil.copy(SAMPLE / "result.json", stored)
    script_choices.take_up_stored("release")
    assert os.environ["TF_NUM_INTRAOP_THREADS"] == threads
    assert "train.py is tuned with steps_per_execution = 32, intra_op = 1." in capsys.readouterr().err
