"""All that is found in one photograph, before any scale, limit or review."""

import math
from dataclasses import dataclass, field

import numpy as np

from ..imaging.exif import Capture
from ..imaging.found_scale import FoundScale
from .cracks import Crack
from .quality import Quality

SHORTEST = 16  # pixels; a shorter line is no crack
LATTICE = 100  # points a side, that sample a photograph's area


@dataclass(frozen=True, eq=False)
class Findings:
    shape: tuple[int, int]  # height and width, in pixels
    score: float  # the detector's, for the whole photograph
    flagged: bool  # the detector calls the photograph cracked
    cracks: list[Crack]
    quality: Quality
    capture: Capture
    surface: np.ndarray | None = None  # from `surface_points`, if a part holds no data
    possible: list[Crack] = field(default_factory=list)  # doubtful lines, which the mask leaves out
    mask_runs: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint32))  # see `runs_of`
    pixel_hash: str = ""  # which photograph this is, whatever its file's name or tags
    scale: FoundScale | None = None  # from a scale card, or else from map coordinates

    def mask(self) -> np.ndarray:
        """True for each pixel (row, column) of the cracks."""
        rest = math.prod(self.shape) - int(self.mask_runs.sum())
        values = np.arange(len(self.mask_runs) + 1) % 2 == 1
        return values.repeat(np.append(self.mask_runs.astype(int), rest)).reshape(self.shape)


def runs_of(mask: np.ndarray) -> np.ndarray:
    """The lengths of a mask's runs of false and true in turn, row by row, to its last true."""
    places = np.flatnonzero(mask)  # they are few, so this is quicker than to compare neighbours
    starts = places[np.diff(places, prepend=-2) > 1]
    ends = places[np.diff(places, append=mask.size + 1) > 1] + 1
    return np.diff(np.column_stack([starts, ends]).ravel(), prepend=0).astype(np.uint32)


def lattice_points(shape: tuple[int, ...]) -> np.ndarray:
    """Rows (x, y), spread evenly over a photograph of this height and width."""
    ys, xs = (((np.arange(LATTICE) + 0.5) * n / LATTICE).astype(np.int32) for n in shape)
    return np.column_stack([np.tile(xs, LATTICE), ys.repeat(LATTICE)])


def surface_points(missing: np.ndarray | None) -> np.ndarray | None:
    """Those of `lattice_points` that hold data; None if nothing is `missing`."""
    if missing is None:
        return None
    points = lattice_points(missing.shape)
    return points[~missing[points[:, 1], points[:, 0]]]
