"""95 % confidence intervals. All take the images as independent draws."""

from math import hypot, nan
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)  # standard errors to each side


class Estimate(NamedTuple):
    """A figure and its interval. What is unknown is NaN."""

    value: float
    low: float = nan
    high: float = nan

    def times(self, count: float) -> "Estimate":
        return Estimate(*(count * number for number in self))


def rate(part: int, whole: int) -> Estimate:
    """Wilson's interval, which keeps a width at 0 and at 100 %."""
    from scipy.stats import binomtest

    if not whole:
        return Estimate(nan)
    low, high = binomtest(int(part), int(whole)).proportion_ci(CONFIDENCE, "wilson")
    return Estimate(part / whole, float(low), float(high))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Of two rates counted on different images, by Newcombe's square-and-add."""
    value = first.value - second.value
    return Estimate(
        value,
        value - hypot(first.value - first.low, second.high - second.value),
        value + hypot(first.high - first.value, second.value - second.low),
    )


def _beaten(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each score, the share of `others` below it. A tie counts half."""
    others = np.sort(others)
    below, up_to = others.searchsorted(scores, "left"), others.searchsorted(scores, "right")
    return (below + up_to) / (2 * len(others))


def area_under_roc(cracked: np.ndarray, sound: np.ndarray) -> Estimate:
    """From each class's scores, with a score interval after Newcombe.

    Like Wilson's, it holds every AUC that the observed one is near by that AUC's own variance,
    so it keeps a width at 1, where DeLong's interval and the bootstrap have none.
    """
    from scipy.optimize import brentq

    if not (fewer := min(len(cracked), len(sound))):
        return Estimate(nan)
    placements = _beaten(cracked, sound), _beaten(sound, cracked)
    observed = float(placements[0].mean())

    def variance(auc: float) -> float:
        """Hanley and McNeil's at the smaller size: more plain concrete reveals no missed crack."""
        shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
        return auc * (1 - auc) * (1 + (fewer - 1) * shape) / fewer**2

    # Hairlines that score like plain concrete can vary more than that formula allows.
    delong = sum(some.var(ddof=1) / len(some) for some in placements if len(some) > 1)
    widening = max(1, delong / variance(observed)) if 0 < observed < 1 else 1

    def lower_bound(auc: float) -> float:
        def excess(bound: float) -> float:
            return (auc - bound) ** 2 - Z**2 * widening * variance(bound)

        return brentq(excess, 0, min(auc, 1 - 1e-12)) if auc else 0.0  # 1 is a root of its own

    return Estimate(observed, lower_bound(observed), 1 - lower_bound(1 - observed))
