"""Line F1, which does not depend on how thickly people drew their outlines."""

import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

NEAR = 4  # pixels


def count_near(points, mask, reach):
    distances = KDTree(np.argwhere(mask)).query(points, distance_upper_bound=reach + 0.01)[0]
    return int(np.isfinite(distances).sum())


def line_counts(found, true):
    """Of each mask's centre line: the pixels near the other mask, and all its pixels."""
    ours, theirs = (np.argwhere(skeletonize(mask)) for mask in (found, true))
    return np.array(
        [count_near(ours, true, NEAR), len(ours), count_near(theirs, found, NEAR), len(theirs)]
    )


def line_f1(counts):
    """With its precision and recall."""
    right, ours, found, theirs = np.sum(counts, 0)
    precision, recall = right / max(ours, 1), found / theirs
    return 2 * precision * recall / max(precision + recall, 1e-9), precision, recall
