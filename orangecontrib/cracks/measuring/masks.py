"""Which pixels may be crack, from the network's chances at each scale."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..imaging.reading import resize
from .heat import CELL

LEAST_CHANCE, LEAST_FAR_CHANCE = 30, 127  # of 255
VALLEY = 0.6  # of the chances on both sides
FAR = 4  # times smaller, for cracks so wide that their inside looks like a surface
WIDE, GAPING, FARTHEST = 5, 20, 8  # the narrowest that count, in pixels of their own view
RIM = 3  # pixels
LIKE = 0.6  # of the chance on the centre line


def chance_at(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The greatest within a pixel of each point (x, y), from 0 to 1."""
    x, y = np.rint(points).astype(int).T
    near = [(y + dy, x + dx) for dy, dx in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))]
    places = [np.ravel_multi_index(at, plane.shape, "clip") for at in near]
    return plane.take(places).max(0) / 255


def far_chance_at(far: np.ndarray, points: np.ndarray) -> np.ndarray:
    """As `chance_at`, in the far view, for points at full size."""
    return chance_at(far, (points + 0.5) / FAR - 0.5)


def at_full_size(line: np.ndarray) -> np.ndarray:
    """Rows of (x, y, half-width), from those in the far view."""
    return line * FAR + np.array([1, 1, 0]) * (FAR - 1) / 2


def _within(mask: np.ndarray, searched: np.ndarray, cell: int) -> np.ndarray:
    mask &= searched.repeat(cell, 0).repeat(cell, 1)[: len(mask), : mask.shape[1]]
    return mask


def _likely(chance: np.ndarray) -> np.ndarray:
    """A low bar lets a faint line through, but would also fill the valley between two cracks."""
    mask = chance > LEAST_CHANCE
    at, row = np.flatnonzero(mask), chance.shape[1]
    sides = [
        np.minimum(chance.take(at - step, mode="clip"), chance.take(at + step, mode="clip"))
        for step in (3, 3 * row)
    ]
    mask.put(at, chance.take(at) > VALLEY * np.max(sides, 0))
    return mask


def _broad(chance: np.ndarray, least: int) -> np.ndarray:
    return ndimage.grey_opening(chance > LEAST_FAR_CHANCE, least)


def _resized(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return resize(mask.view(np.uint8) * np.uint8(255), *shape) > 127


def fill_from_far_view(far: np.ndarray, mask: np.ndarray, value: bool) -> None:
    """Sets to `value` the pixels of `mask` that a mask of the far view covers."""
    for box in ndimage.find_objects(ndimage.label(ndimage.maximum_filter(far, 3))[0]):
        covered = _resized(far[box], tuple(n * FAR for n in far[box].shape))
        into = mask[tuple(slice(at.start * FAR, at.stop * FAR) for at in box)]
        into[covered[: len(into), : into.shape[1]]] = value


def crack_masks(
    chances: Mapping[int, np.ndarray], searched: np.ndarray, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """A mask at full size, and one `FAR` times smaller of what gapes too wide to be in that.

    `searched` has a cell for every 16 by 16 pixels.
    """
    mask = _within(_likely(chances[0]), searched, CELL) if 0 in chances else np.zeros(shape, bool)
    if 1 not in chances:
        return mask, np.zeros((1, 1), bool)
    wide = _broad(chances[1], WIDE)
    if 2 in chances and (farthest := _broad(chances[2], FARTHEST)).any():
        wide |= _resized(farthest, wide.shape)
    if not _within(wide, searched, CELL // FAR).any():
        return mask, wide
    parts = ndimage.label(wide)[0]  # each goes whole to one mask, or a crack would fall apart
    gaping = np.isin(parts, np.unique(parts[ndimage.minimum_filter(wide, GAPING)]))
    fill_from_far_view(wide & ~gaping, mask, True)
    if gaping.any():
        fill_from_far_view(ndimage.maximum_filter(gaping, WIDE), mask, False)
    return mask, gaping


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
