"""Which images a detector has seen. Counting those would overstate its accuracy."""

from collections.abc import Sequence

import numpy as np

from ..files import PathLike
from ..imaging.sdnet import photograph_in_name
from .detector import Detector

# A name such as 7001-12.jpg is surely SDNET2018's, but anyone may name a file 101-3.jpg.
DISTINCTIVE_DIGITS = 4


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
    # A three-digit name counts only if some file's hash shows that these are SDNET2018's tiles.
    return known | (listed & ((known & listed).any() or distinctive))


def has_seen(detector: Detector, paths: Sequence[PathLike], hashes: Sequence[str]) -> np.ndarray:
    """For each file, whether training or calibration saw it."""
    calibrated = np.array([digest in detector.calibrated_on for digest in hashes], bool)
    return was_trained_on(detector, paths, hashes) | calibrated
