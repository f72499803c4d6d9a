"""Which images a detector has seen. A figure that counted them would be too good."""

from collections.abc import Sequence

import numpy as np

from ..files import PathLike
from ..imaging.sdnet import photograph_in_name
from .detector import Detector

DISTINCTIVE_DIGITS = 4  # SDNET2018's 7001-12.jpg; anyone may name a file 101-3.jpg


def was_trained_on(
    detector: Detector, paths: Sequence[PathLike], hashes: Sequence[str]
) -> np.ndarray:
    """For each file, whether training saw it, or another tile of its source photograph."""
    known = np.array([digest in detector.trained_on for digest in hashes], bool)
    if not detector.source_photographs:
        return known
    names = [photograph_in_name(path) or "" for path in paths]
    listed = np.array([name in detector.source_photographs for name in names], bool)
    distinctive = np.array([len(name) == DISTINCTIVE_DIGITS for name in names], bool)
    # A short number counts only if a known file among these shows that they are SDNET2018's.
    return known | (listed & ((known & listed).any() or distinctive))


def has_seen(detector: Detector, paths: Sequence[PathLike], hashes: Sequence[str]) -> np.ndarray:
    """For each file, whether training or calibration saw it."""
    calibrated = np.array([digest in detector.calibrated_on for digest in hashes], bool)
    return was_trained_on(detector, paths, hashes) | calibrated
