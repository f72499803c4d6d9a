"""Whether a measure, such as crack width, grows along an axis of a map."""

import numpy as np

from ..detection.intervals import Estimate, Z

FEWEST = 10


def rank_correlation(axis: np.ndarray, values: np.ndarray) -> Estimate | None:
    """Spearman's correlation with its 95 % interval, over the pairs in which both are finite.

    None if there are fewer than FEWEST such pairs, or if either side is constant.
    """
    from scipy.stats import spearmanr

    known = np.isfinite(axis) & np.isfinite(values)
    axis, values = axis[known], values[known]
    if len(axis) < FEWEST or not np.ptp(axis) or not np.ptp(values):
        return None
    rho = float(spearmanr(axis, values).statistic)
    margin = Z * np.sqrt((1 + rho**2 / 2) / (len(axis) - 3))  # on Fisher's z
    centre = np.arctanh(np.clip(rho, -1 + 1e-12, 1 - 1e-12))
    return Estimate(rho, float(np.tanh(centre - margin)), float(np.tanh(centre + margin)))
