import json
from functools import partial

import numpy as np
import pytest
from mansard.training.validation import interval
from mansard.training.validation.evaluation import scores
from mansard.training.validation.types import Result, ValidationSet
from mansard.training.validation.verdict import verdict


def judged(before, after, shared=None, **validation):
    """Takes whether each roof was hit, and how much of each the new model covers if that differs."""
    results = (
        Result(np.column_stack(np.broadcast_arrays(hits, 1, 1, area, 1)), partial(scores, "buildings"), [])
        for hits, area in ((before, before), (after, after if shared is None else shared))
    )
    return verdict(*results, ValidationSet("some roofs", None, **validation))


def roofs(both, gained, lost, neither):
    return np.repeat([[1, 0, 1, 0], [1, 1, 0, 0]], (both, gained, lost, neither), axis=1)


@pytest.mark.parametrize(
    ("counts", "outcome"),
    [
        ((6, 2, 2, 4), "too few labels"),
        ((6, 3, 1, 4), "too few labels"),
        ((4, 0, 0, 0), "too few labels"),
        ((2, 10, 0, 2), "better"),
        ((2, 0, 10, 2), "no better"),
        ((70, 22, 8, 40), "better"),
        ((90, 3, 4, 43), "no better"),
        ((60, 22, 18, 40), "too close"),
    ],
)
def test_the_outcome_follows_the_evidence(counts, outcome):
    found = judged(*roofs(*counts))
    low, high = found["interval"]
    assert (found["outcome"], found["better"]) == (outcome, outcome == "better")
    assert low <= found["score"] - found["score_before"] <= high and f"{low:+.1f} to {high:+.1f}" in found["text"]
    assert (f"mark about {found['more_labels']} more roofs" in found["text"]) == (outcome == "too few labels")


def test_as_many_labels_as_it_asks_for_settle_it_and_half_as_many_do_not():
    few = roofs(6, 3, 1, 4)
    times = 1 + judged(*few)["more_labels"] * ValidationSet.share / 14
    assert judged(*np.tile(few, int(np.ceil(times))))["better"]
    assert not judged(*np.tile(few, int(times / 2)))["better"]


def test_better_outlines_of_fewer_buildings_are_no_better():
    assert judged(*roofs(50, 0, 3, 47), shared=1)["outcome"] == "no better"


def test_one_photo_gives_no_interval_and_a_valid_card():
    found = judged([0], [1], unit="photo", labels_per_unit=30, share=0.15, most=16)
    assert found["interval"] is None and "about 14 more photos" in found["text"]
    assert json.loads(json.dumps(found, allow_nan=False)) == found


def test_the_interval_holds_the_true_gain_nine_times_in_ten(monkeypatch):
    """A model that is 6 points better, on 14 roofs at a time."""
    monkeypatch.setattr(interval, "RESAMPLES", 60)
    draws = np.random.default_rng(0).multinomial(14, [0.48, 0.13, 0.07, 0.32], 150)
    verdicts = [judged(*roofs(*counts)) for counts in draws]
    assert 0.88 <= np.mean([each["interval"][0] <= 6 <= each["interval"][1] for each in verdicts]) < 1
    assert np.mean([each["outcome"] == "no better" for each in verdicts]) <= 0.05
