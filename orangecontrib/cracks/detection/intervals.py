"""95 % confidence intervals. All take the images as independent draws."""

from math import hypot, nan
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)  # standard errors to each side


class Estimate(NamedTuple):
    """A figure with the ends of its confidence interval. An unknown number is NaN."""

    value: float
    low: float = nan
    high: float = nan

    def times(self, count: float) -> "Estimate":
        """The value and both ends of its interval, multiplied by a number."""
        return Estimate(*(count * number for number in self))


def rate(part: int, whole: int) -> Estimate:
    """The share `part` / `whole` with Wilson's interval, which has a width even at 0 and at 1."""
    from scipy.stats import binomtest

    if not whole:
        return Estimate(nan)
    low, high = binomtest(int(part), int(whole)).proportion_ci(CONFIDENCE, "wilson")
    return Estimate(part / whole, float(low), float(high))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """`first` minus `second`, two rates from different images, with Newcombe's interval."""
    value = first.value - second.value
    return Estimate(
        value,
        value - hypot(first.value - first.low, second.high - second.value),
        value + hypot(first.high - first.value, second.value - second.low),
    )


def _share_below(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each score, the share of `others` below it. A tie counts half."""
    others = np.sort(others)
    below, up_to = others.searchsorted(scores, "left"), others.searchsorted(scores, "right")
    return (below + up_to) / (2 * len(others))


def area_under_roc(cracked: np.ndarray, sound: np.ndarray) -> Estimate:
    """The AUC of the cracked against the uncracked images' scores, with Newcombe's score interval.

    Like Wilson's, the interval holds every AUC that lies within Z of its own standard errors of the
    observed one. So it still has a width at an AUC of 1, unlike DeLong's and the bootstrap's.
    """
    from scipy.optimize import brentq

    if not (fewer := min(len(cracked), len(sound))):
        return Estimate(nan)
    placements = _share_below(cracked, sound), _share_below(sound, cracked)
    observed = float(placements[0].mean())

    def variance(auc: float) -> float:
        """Hanley and McNeil's variance, with both classes at the size of the smaller one.

        More uncracked images say nothing about the kinds of crack that a small sample lacks.
        """
        shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
        return auc * (1 - auc) * (1 + (fewer - 1) * shape) / fewer**2

    # That formula is too small when some cracks score like plain concrete; DeLong's then widens it.
    delong = sum(some.var(ddof=1) / len(some) for some in placements if len(some) > 1)
    widening = max(1, delong / variance(observed)) if 0 < observed < 1 else 1

    def lower_bound(auc: float) -> float:
        def excess(bound: float) -> float:
            return (auc - bound) ** 2 - Z**2 * widening * variance(bound)

        # At an AUC of 1 the bound 1 is a trivial root, so the search stops just short of it.
        return brentq(excess, 0, min(auc, 1 - 1e-12)) if auc else 0.0

    return Estimate(observed, lower_bound(observed), 1 - lower_bound(1 - observed))
