"""A few of the random models. `random_models.py` runs any number."""

import collections

from freezing_here import ENGINES
from random_models import try_model


def test_no_engine_gives_a_wrong_answer_and_each_serves_many_calls():
    tally = collections.Counter()
    assert [fault for seed in range(8) for fault in try_model(seed, tally)] == []
    assert min(tally[f"calls served by {engine}"] for engine in ENGINES) >= 30, tally
