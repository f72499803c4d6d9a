"""Scores and maps for files, through the cache. Torch is loaded only if something is missing."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import UnreadableImage
from ..files import PathLike
from ..imaging.reading import Skipped
from ..networks.cache import Compute, Computed, compute_each
from ..progress import Progress, silent
from .detector import Detector

LARGER = 4  # times the area that a threshold was set on


@dataclass(frozen=True)
class Scores:
    """One entry for each file asked for; a skipped file has NaN and an empty hash."""

    values: np.ndarray
    hashes: list[str]
    cells: np.ndarray
    skipped: list[Skipped]

    @property
    def readable(self) -> np.ndarray:
        return ~np.isnan(self.values)

    def among(self, hashes: Collection[str]) -> np.ndarray:
        return np.array([digest in hashes for digest in self.hashes], bool)


def maps_of(
    detector: Detector,
    paths: Sequence[PathLike],
    progress: Progress = silent,
    use_cache: bool = True,
) -> Iterator[Computed | Skipped]:
    def prepare(loading: Progress) -> Compute:
        from .mapping import Mapper

        return Mapper(detector, loading)

    return compute_each(paths, detector.map_identity, prepare, "Scoring", progress, use_cache)


def map_of(detector: Detector, path: PathLike, progress: Progress = silent) -> np.ndarray:
    (found,) = maps_of(detector, [path], progress)
    if isinstance(found, Skipped):
        raise UnreadableImage(found.reason)
    return found.value


def score(
    detector: Detector,
    paths: Sequence[PathLike],
    progress: Progress = silent,
    use_cache: bool = True,
    each_map: Callable[[Computed], None] | None = None,
) -> Scores:
    scores = Scores(np.full(len(paths), np.nan), [""] * len(paths), np.zeros(len(paths), int), [])
    for found in maps_of(detector, paths, progress, use_cache):
        if isinstance(found, Skipped):
            scores.skipped.append(found)
            continue
        scores.values[found.index] = detector.pooling(found.value)
        scores.hashes[found.index] = found.hash
        scores.cells[found.index] = found.value.size
        if each_map:
            each_map(found)
    return scores


def size_warning(detector: Detector, scores: Scores) -> str | None:
    """More concrete holds more look-alikes, so a threshold suits one size of image."""
    count = int((scores.cells > LARGER * detector.threshold_cells).sum())
    if not count:
        return None
    return (
        f"{count} images are much larger than those that set the threshold, and will be called "
        "cracked too often. Calibrate on images of their size."
    )
