"""A survey's mosaics to their records in the file, and back. Reading raises ValueError."""

import numpy as np

from ..imaging.homographies import frame_of, reaches_horizon
from ..registration.overlaps import Overlap
from . import schema
from .mapping import Scale
from .mosaics import Mosaic, Photos

STORED = np.dtype("<f8")


def mosaic_record(mosaic: Mosaic) -> schema.Mosaic:
    placements = {index: matrix.ravel().tolist() for index, matrix in mosaic.placements.items()}
    overlaps = [
        schema.Overlap(
            o.first, o.second, np.hstack([o.here, o.there]).astype(STORED).tobytes(), o.by_hand
        )
        for o in mosaic.overlaps
    ]
    return schema.Mosaic(mosaic.name, placements, overlaps)


def _overlap_in(record: schema.Overlap) -> Overlap:
    here, there = np.hsplit(np.frombuffer(record.points, STORED).reshape(-1, 4), 2)
    for points in (here, there):
        if not (
            len(points) and (abs(points) < schema.FARTHEST).all() and np.ptp(points, 0).max() > 1
        ):
            raise ValueError("the points of an overlap are damaged")
    return Overlap(record.first, record.second, here, there, record.by_hand)


def _is_sound(matrix: np.ndarray, shape: tuple[int, int]) -> bool:
    scale = Scale(matrix, shape, "")
    if reaches_horizon(matrix, shape) or not (scale.mm_per_pixel > 1e-4 and scale.coarsest < 1e4):
        return False
    outline = scale.to_surface(frame_of(shape))
    return bool(outline.min() > -1 and 1 < outline.max(0).min() <= outline.max() < schema.FARTHEST)


def mosaics_in(records: list[schema.Mosaic], photos: Photos) -> tuple[Mosaic, ...]:
    """The mosaics, once they are known to fit these photographs."""
    mosaics, free = [], set(photos)
    for record in records:
        placements = {n: np.reshape(matrix, (3, 3)) for n, matrix in record.placements.items()}
        ends = {end for each in record.overlaps for end in (each.first, each.second)}
        if not ends == set(placements) <= free:
            raise ValueError("a mosaic names the wrong photographs")
        if not all(_is_sound(matrix, photos[n].findings.shape) for n, matrix in placements.items()):
            raise ValueError("a photograph's place in its mosaic is damaged")
        free -= ends
        mosaics.append(Mosaic(record.name, placements, list(map(_overlap_in, record.overlaps))))
    return tuple(mosaics)
