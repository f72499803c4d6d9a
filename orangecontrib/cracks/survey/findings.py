"""All that is found in one photograph, before any scale, limit or review, and its kept form."""

import io
import json
import zlib
from dataclasses import asdict, dataclass, field

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..imaging.exif import Capture
from .cracks import STATION, Crack
from .quality import Quality

SHORTEST = 16  # pixels
RIM = 3  # pixels
LIKE = 0.6  # of the chance on the centre line
LATTICE = 100  # points a side


@dataclass(frozen=True, eq=False)
class Findings:
    shape: tuple[int, int]
    score: float
    flagged: bool  # the detector calls the photograph cracked
    cracks: list[Crack]
    quality: Quality
    capture: Capture
    surface: np.ndarray | None = None  # from `surface_points`, if a part holds no data
    possible: list[Crack] = field(default_factory=list)  # doubtful lines, which the mask leaves out


def surface_points(missing: np.ndarray | None) -> np.ndarray | None:
    """Evenly spread points (x, y) of the part that holds data."""
    if missing is None:
        return None
    ys, xs = (((np.arange(LATTICE) + 0.5) * n / LATTICE).astype(np.int32) for n in missing.shape)
    rows, columns = np.nonzero(~missing[np.ix_(ys, xs)])
    return np.column_stack([xs[columns], ys[rows]])


def packed(findings: Findings, mask: np.ndarray) -> np.ndarray:
    every = [*findings.cracks, *findings.possible]
    facts = {
        **vars(findings),
        "cracks": [(len(crack.stations), crack.score) for crack in every],
        "possible": len(findings.possible),
        "quality": asdict(findings.quality),
        "capture": asdict(findings.capture),
        "surface": findings.surface is not None,
    }
    stream = io.BytesIO()
    np.savez(
        stream,
        facts=json.dumps(facts).encode(),
        stations=np.concatenate([np.empty(0, STATION), *(c.stations for c in every)]),
        surface=np.empty(0) if findings.surface is None else findings.surface,
        mask=np.frombuffer(zlib.compress(np.packbits(mask).tobytes(), 1), np.uint8),
    )
    return np.frombuffer(stream.getvalue(), np.uint8)


def findings_in(result: np.ndarray) -> Findings:
    held = np.load(io.BytesIO(result.tobytes()))
    facts, stations, cracks = json.loads(held["facts"].item()), held["stations"], []
    for count, score in facts["cracks"]:
        cracks.append(Crack(stations[:count], score))
        stations = stations[count:]
    quality, capture = Quality(**facts["quality"]), Capture(**facts["capture"])
    surface = held["surface"] if facts["surface"] else None
    shape, sure = tuple(facts["shape"]), len(cracks) - facts["possible"]
    cracks, possible = cracks[:sure], cracks[sure:]
    return Findings(
        shape, facts["score"], facts["flagged"], cracks, quality, capture, surface, possible
    )


def mask_in(result: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    bits = np.frombuffer(zlib.decompress(np.load(io.BytesIO(result.tobytes()))["mask"]), np.uint8)
    return np.unpackbits(bits, count=shape[0] * shape[1]).reshape(shape).view(bool)


def keep_nearest(
    mask: np.ndarray, points: np.ndarray, kept: np.ndarray, chance: np.ndarray | None = None
) -> None:
    """Clears each pixel unless the nearest of `points` (x, y, half-width) is kept, and near.

    With the network's `chance`, it also trims the rim that is less likely than the line itself.
    """
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    if not kept.any():
        mask[:] = False
    elif len(rows):
        reach, pixels = 1.5 * points[:, 2] + RIM, np.column_stack([columns, rows])
        distance, nearest = KDTree(points[:, :2]).query(pixels, distance_upper_bound=reach.max())
        nearest %= len(points)  # with none in reach, any will do
        x, y, half = points[nearest, :3].T
        inside = kept[nearest] & (distance < reach[nearest])
        if chance is not None:
            own = ndimage.map_coordinates(chance, [y, x], order=0, mode="nearest")
            inside &= (distance < np.maximum(half - RIM, 1.1)) | (
                chance[rows, columns] >= LIKE * own
            )
        mask[rows, columns] = inside
