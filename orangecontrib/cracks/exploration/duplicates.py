"""Finding copies of a picture, even if saved again, resized, brightened, turned or mirrored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from ..execution.jobs import Source
from ..execution.runner import CACHED, RunOptions, collect, compute_each
from ..files import PathLike
from ..imaging.reading import Skipped, resize
from ..imaging.tiles import turned
from ..progress import Progress, part, silent
from .neighbours import blocks, joined_groups, nearest, unit_rows

SIDE = 32
CANDIDATES = 4
LEAST_AGREEMENT = 0.8  # the cosine similarity from which two fingerprints count as copies


@dataclass(frozen=True)
class Duplicates:
    """Each image's group of copies (-1 if it has no copy) and content hash ("" if unreadable)."""

    groups: np.ndarray
    hashes: list[str]
    skipped: list[Skipped]


def fingerprint(image: np.ndarray) -> np.ndarray:
    """The local contrast of an RGB image, from -1 to 1, with shape (SIDE, SIDE).

    Embeddings cannot find copies, as any two tiles of plain concrete have nearly the same one.
    Values are capped so that a joint or shadow counts for no more than the grain beside it.
    """
    grey = resize(resize(image, 4 * SIDE, 4 * SIDE).mean(2, dtype=np.float32), SIDE, SIDE)
    detail = grey - ndimage.median_filter(grey, 5)
    return np.clip(detail / max(np.median(np.abs(detail)), 0.2), -1, 1)


class _FingerprintJob:
    identity = "fingerprint 1"
    result_type = np.ndarray

    def __call__(self, source: Source, _progress: Progress) -> np.ndarray:
        return fingerprint(source.pixels)


def _near_pairs(prints: np.ndarray, progress: Progress) -> np.ndarray:
    """The indices, as (pair, 2), of fingerprints that agree in one of the eight orientations."""
    # Candidates are found by a key that is the same in every orientation: mirroring keeps the
    # magnitudes of the DCT's coefficients, and a quarter turn only transposes them.
    keys = np.empty((len(prints), (SIDE // 2) ** 2), np.float32)
    for rows in blocks(len(prints)):
        magnitudes = np.abs(
            fft.dctn(prints[rows].reshape(-1, SIDE, SIDE), axes=(1, 2), norm="ortho")
        )
        magnitudes = magnitudes[:, : SIDE // 2, : SIDE // 2]
        keys[rows] = (magnitudes + magnitudes.transpose(0, 2, 1)).reshape(len(magnitudes), -1)
    candidates = nearest(keys, keys, CANDIDATES + 1, progress)
    turns = [turned(np.arange(SIDE**2).reshape(SIDE, SIDE), way).ravel() for way in range(8)]
    agreement = np.empty(candidates.shape)
    for rows in blocks(len(prints)):
        views = np.stack([prints[rows][:, turn] for turn in turns], axis=2)
        agreement[rows] = (prints[candidates[rows]] @ views).max(2)
    first, place = np.nonzero(agreement >= LEAST_AGREEMENT)
    return np.column_stack([first, candidates[first, place]])


def find_duplicates(
    paths: Sequence[PathLike], progress: Progress = silent, run_options: RunOptions = CACHED
) -> Duplicates:
    """Group the files that show the same picture."""
    reading = part(progress, 0, 0.7)
    results = compute_each(paths, _FingerprintJob(), "Comparing", reading, run_options)
    found = collect(results, len(paths))
    hashes = np.full(len(paths), "", object)
    hashes[found.rows] = found.hashes
    groups = np.full(len(paths), -1)
    if len(found.rows):
        _, distinct, copy_of = np.unique(found.hashes, return_index=True, return_inverse=True)
        pairs = _near_pairs(unit_rows(found.values[distinct]), part(progress, 0.7, 1))
        numbers = joined_groups(len(distinct), pairs)[copy_of]
        shared = np.bincount(numbers)[numbers] > 1
        groups[found.rows[shared]] = np.unique(numbers[shared], return_inverse=True)[1]
    return Duplicates(groups, hashes.tolist(), found.skipped)
