import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from orangecontrib.cracks.detection.intervals import area_under_roc, difference, rate
from orangecontrib.cracks.detection.metrics import YOUDEN, Confusion, describe_shortage
from orangecontrib.cracks.exploration.profiles import separation
from orangecontrib.cracks.exploration.trends import rank_correlation

DRAWS = 400


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize(
    ("part", "whole", "ends"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (1, 29, (0.0061, 0.1718))],
)
def test_known_wilson_intervals(part, whole, ends):
    assert rate(part, whole) == pytest.approx((part / whole, *ends), abs=1e-4)


def test_known_intervals_of_a_difference():
    assert difference(rate(56, 70), rate(48, 80)) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
    assert difference(rate(10, 10), rate(0, 10)) == pytest.approx((1, 0.6075, 1), abs=1e-4)


def test_estimates_are_the_figures_and_nothing_to_count_is_unknown():
    confusion = Confusion(tp=8, fp=5, fn=2, tn=95)
    found = confusion.estimates()
    assert all(found[name].value == value for name, value in confusion.figures().items())
    assert all(e.low < e.value < e.high for e in found.values())
    assert found[YOUDEN].value == confusion.youden == pytest.approx(0.75)
    no_cracks = Confusion(0, 0, 0, 9).estimates()
    assert np.isnan([no_cracks[name] for name in ("Precision", "Recall", "F1", YOUDEN)]).all()
    assert np.isnan(area_under_roc(np.ones(0), np.ones(9))).all()


def test_auc_is_scikit_learns_with_ties():
    rng = np.random.default_rng(0)
    cracked, sound = rng.integers(2, 9, 40), rng.integers(0, 6, 70)
    expected = roc_auc_score(np.arange(110) < 40, np.r_[cracked, sound])
    assert area_under_roc(cracked, sound).value == pytest.approx(expected)
    assert holds(area_under_roc(np.ones(5), np.ones(5)), 0.5)


def test_a_perfect_auc_keeps_a_width_that_shrinks_with_more_images():
    found = [area_under_roc(np.ones(count), np.zeros(count)) for count in (1, 9, 300)]
    assert found[0] == pytest.approx(rate(1, 1))  # one pair is one trial
    # By hand: 1 - a = 1.96² a (1 + 8 ((1 - a) / (2 - a) + a / (1 + a))) / 81.
    assert found[1] == pytest.approx((1, 0.780, 1), abs=1e-3)
    assert 0.99 < found[2].low < 1
    assert area_under_roc(np.zeros(9), np.ones(9)) == pytest.approx((0, 0, 1 - found[1].low))


@pytest.mark.parametrize(
    ("cracks", "sound", "shift", "hidden"),
    [(9, 9, 3, 0), (30, 30, 1, 0), (9, 100, 1.5, 0), (30, 1000, 8, 0.1), (150, 600, 6, 0.1)],
)
def test_auc_coverage(cracks, sound, shift, hidden):
    """A `hidden` share of the cracks scores like plain concrete, as hairlines do."""
    rng, truth = np.random.default_rng(0), hidden / 2 + (1 - hidden) * norm.cdf(shift / 2**0.5)
    covered = [
        holds(area_under_roc(rng.normal(shifts), rng.normal(size=sound)), truth)
        for shifts in shift * (rng.random((DRAWS, cracks)) >= hidden)
    ]
    assert 0.92 <= np.mean(covered) < 1


def test_coverage_of_the_rates():
    rng, recall, alarms, cracks, sound = np.random.default_rng(0), 0.85, 0.08, 30, 70
    tp, fp = cracks * recall, sound * alarms
    exact = Confusion(tp, fp, cracks - tp, sound - fp)
    truths = {**exact.figures(), YOUDEN: exact.youden}
    counts = rng.binomial([cracks, sound], [recall, alarms], (DRAWS, 2))
    found = [Confusion(tp, fp, cracks - tp, sound - fp).estimates() for tp, fp in counts]
    for name, truth in truths.items():
        assert 0.92 <= np.mean([holds(each[name], truth) for each in found]) < 1, name


def test_only_cross_validated_clusters_get_intervals():
    rng = np.random.default_rng(0)
    clusters = rng.integers(6, size=300)
    found = separation(clusters, (rng.random(300) < clusters / 6).astype(float))
    own, validated = found.estimates().values()
    assert np.isnan([e.low for e in own.values()]).all()
    values = {name: estimate.value for name, estimate in validated.items()}
    assert values == pytest.approx(found.figures()["Cross-validated"])
    assert validated["AUC"].low < validated["AUC"].value < validated["AUC"].high


def test_a_shortage_says_what_to_add():
    def said(cracks, sound):
        return describe_shortage(np.arange(cracks + sound) < cracks)

    assert said(30, 30) is said(0, 0) is None
    assert said(29, 99).startswith("Add 1 cracked image or more")
    assert "rest on 29 cracked images," in said(29, 99)
    assert "Add 30 cracked images and 25 uncracked images" in said(0, 5)


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_a_rank_correlations_interval_holds_the_truth(correlation):
    truth, held = 6 / np.pi * np.arcsin(correlation / 2), []  # Spearman's, of a normal pair
    for x, noise in np.random.default_rng(0).normal(size=(400, 2, 40)):
        found = rank_correlation(x, correlation * x + np.sqrt(1 - correlation**2) * noise)
        held.append(found.low <= truth <= found.high)
    assert 0.92 <= np.mean(held) <= 0.98
