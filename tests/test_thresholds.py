import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from orangecontrib.cracks.detection.metrics import Confusion
from orangecontrib.cracks.detection.thresholds import Rule, choose_threshold
from orangecontrib.cracks.errors import CrackError

levels = st.lists(st.integers(1, 15), min_size=1, max_size=25)


def labelled(sound, cracks):
    return np.array(sound + cracks, float), np.arange(len(sound + cracks)) >= len(sound)


def test_midway_between_neighbours():
    assert choose_threshold(*labelled([1, 2], [6, 9]), Rule()) == 4


def test_a_tie_goes_to_fewer_misses():
    assert choose_threshold(*labelled([1, 3], [2, 4]), Rule()) == 1.5


@given(levels, levels)
def test_youden_and_f1_reach_scikit_learns_best(sound, cracks):
    scores, cracked = labelled(sound, cracks)
    threshold = choose_threshold(scores, cracked, Rule())
    assert threshold not in scores
    found = Confusion.of(cracked, scores > threshold)
    fpr, tpr, _ = metrics.roc_curve(cracked, scores)
    assert found.recall - found.false_alarm_rate == pytest.approx((tpr - fpr).max())
    found = Confusion.of(cracked, scores > choose_threshold(scores, cracked, Rule("f1")))
    assert found.f1 == pytest.approx(
        max(metrics.f1_score(cracked, scores >= s) for s in set(scores))
    )


@given(levels, levels, st.sampled_from([0, 0.1, 0.5, 1]))
def test_caps_hold_and_cost_no_more_than_they_must(sound, cracks, cap):
    scores, cracked = labelled(sound, cracks)
    every = [Confusion.of(cracked, scores > t) for t in np.arange(0.5, 16)]
    found = Confusion.of(
        cracked, scores > choose_threshold(scores, cracked, Rule("false-alarms", cap))
    )
    assert found.false_alarm_rate <= cap
    assert found.tp == max(c.tp for c in every if c.false_alarm_rate <= cap)
    found = Confusion.of(cracked, scores > choose_threshold(scores, cracked, Rule("misses", cap)))
    assert found.fn <= cap * len(cracks)
    assert found.fp == min(c.fp for c in every if c.fn <= cap * len(cracks))


def test_sound_images_alone_can_cap_false_alarms():
    scores, cracked = labelled(list(range(1, 11)), [])
    assert choose_threshold(scores, cracked, Rule("false-alarms", 0.2)) == 8.5
    with pytest.raises(CrackError, match="needs cracked images"):
        choose_threshold(scores, cracked, Rule())


def test_forecast():
    found, alarms = Confusion(tp=8, fn=2, fp=5, tn=95).expected(1000, 0.02)
    assert (found.value, alarms.value) == pytest.approx((16, 49))
    # No false alarm among 300 allows 1.96² in 300 + 1.96².
    assert Confusion(0, 0, 0, 300).expected(1000, 0)[1] == pytest.approx((0, 0, 12.6), abs=0.1)
