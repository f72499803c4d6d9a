"""Scores and maps of image files. Torch is loaded only if a result is not in the cache."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..execution.jobs import Source
from ..execution.runner import CACHED, Computed, RunOptions, compute_each, compute_one
from ..files import PathLike
from ..imaging.reading import Skipped
from ..progress import Progress, part, silent
from ..wording import counted
from .detector import Detector

if TYPE_CHECKING:
    from .mapping import Mapper

LARGER = 4  # warn of images with over this many times the area of those that set the threshold


@dataclass(frozen=True)
class Scores:
    """The score, content hash and number of map cells of each file in `paths`.

    A file that could not be read has NaN and an empty hash, and is listed in `skipped`.
    """

    paths: Sequence[PathLike]
    values: np.ndarray
    hashes: list[str]
    cells: np.ndarray
    skipped: list[Skipped]

    @property
    def readable(self) -> np.ndarray:
        """For each file, whether it has a score."""
        return ~np.isnan(self.values)

    def among(self, hashes: Collection[str]) -> np.ndarray:
        """For each file, whether its content hash is one of `hashes`."""
        return np.array([digest in hashes for digest in self.hashes], bool)


class MapJob:
    """The job that computes an image's map of heat, as (row, column)."""

    result_type = np.ndarray

    def __init__(self, detector: Detector) -> None:
        self.detector, self.identity = detector, detector.map_identity
        self._mapper: Mapper | None = None

    def mapper(self, progress: Progress) -> "Mapper":
        """The detector ready to run, which is loaded on first use."""
        from .mapping import Mapper

        self._mapper = self._mapper or Mapper(self.detector, part(progress, 0, 0))
        return self._mapper

    def __call__(self, source: Source, progress: Progress) -> np.ndarray:
        pixels = source.pixels  # an unreadable file needs no network
        return self.mapper(progress)(pixels, progress)

    def __reduce__(self) -> tuple[type, tuple[Detector]]:
        return MapJob, (self.detector,)


def map_of(detector: Detector, path: PathLike, progress: Progress = silent) -> np.ndarray:
    """The heat of one image file as (row, column), with one value for each cell."""
    return compute_one(path, MapJob(detector), progress)


def score(
    detector: Detector,
    paths: Sequence[PathLike],
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
    each_map: Callable[[Computed], None] | None = None,
) -> Scores:
    """Score image files, skipping unreadable ones. `each_map` is called with each image's map."""
    count = len(paths)
    scores = Scores(paths, np.full(count, np.nan), [""] * count, np.zeros(count, int), [])
    for found in compute_each(paths, MapJob(detector), "Scoring", progress, run_options):
        if isinstance(found, Skipped):
            scores.skipped.append(found)
            continue
        scores.values[found.index] = detector.pooling(found.value)
        scores.hashes[found.index] = found.source.hash
        scores.cells[found.index] = found.value.size
        if each_map:
            each_map(found)
    return scores


def size_warning(detector: Detector, scores: Scores) -> str | None:
    """A warning if some images are much larger than those that set the threshold, or else None.

    A detector with an area penalty suits any size, and never gets the warning.
    """
    count = int((scores.cells > LARGER * detector.threshold_cells).sum())
    if detector.pooling.area_penalty or not count:
        return None
    images = counted(count, "image is", "images are")
    return (
        f"{images} much larger than those that set the threshold, and this model does not "
        "correct its scores for size. Train it again, or calibrate on images of their size."
    )
