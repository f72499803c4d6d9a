"""How an image of any size is presented to a network that takes squares."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from .reading import resize

SMALLEST_FAR_VIEW = 96  # pixels; with `wide_only`, a reduced view with a shorter side is skipped
OUTLINED_SCALES = (1.0, 1 / 4, 1 / 12)  # for cracks that are fine, wide and gaping


@dataclass(frozen=True)
class Sizing:
    """How an image is resized and cut into square tiles for a network.

    The rule "shrink" resizes it to one tile. The rule "tiles" covers it with overlapping tiles at
    each of `scales`. A view is the image resized by one scale. `side`, `overlap` and `window` are
    in pixels of a view.
    """

    rule: Literal["shrink", "tiles"]
    side: int = 256
    overlap: int = 32
    scales: tuple[float, ...] = (1.0,)
    wide_only: bool = False  # after the first scale, use only the head's map of wide cracks
    window: int = 0  # if set, the largest side of windows that replace tiles, for fewer overlaps

    def views(self, image: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the image resized by each scale, skipping later scales that make it too small."""
        if self.rule == "shrink":
            yield resize(image, self.side, self.side)
            return
        least = SMALLEST_FAR_VIEW if self.wide_only else self.side
        view = image
        for number, scale in enumerate(self.scales):
            height, width = (max(1, round(n * scale)) for n in image.shape[:2])
            if number == 0 or min(height, width) >= least:
                # Shrinking the last view is quicker, but would change older models' scores.
                yield (view := resize(view if self.window else image, height, width))

    def padded(self, view: np.ndarray, multiple: int = 1) -> np.ndarray:
        """The view, mirrored at its right and bottom until it fills a tile.

        A side that is longer than a tile is padded to a multiple of `multiple` pixels.
        """
        extra = [(0, max(self.side - n, -n % multiple)) for n in view.shape[:2]]
        return np.pad(view, [*extra, (0, 0)], mode="symmetric") if np.any(extra) else view

    def starts(self, length: int) -> list[int]:
        """The first pixel of each tile along a side of a padded view, `length` pixels long."""
        return [*range(0, length - self.side, self.side - self.overlap), length - self.side]

    def cover(
        self, view: np.ndarray, stride: int, far: bool = False
    ) -> tuple[np.ndarray, list[slice], list[slice]]:
        """Return the padded view, and the row and column slices of equal windows that cover it.

        `stride` is the network's, in pixels. With `far`, for a reduced view, the windows shrink to
        fit a view that is smaller than a tile.
        """
        side = stride if self.window else self.side
        if far:  # mirroring to fill a tile would make a straight joint bend like a crack
            side = min(side, min(view.shape[:2]) // stride * stride)
        padded = replace(self, side=side).padded(view, stride)

        def spans(length: int) -> list[slice]:
            size = side
            if self.window:
                count = max(-(-(length - self.overlap) // (self.window - self.overlap)), 1)
                size = -(-(length + (count - 1) * self.overlap) // (count * stride)) * stride
            starts = replace(self, side=size).starts(length) if size < length else [0]
            return [slice(start, start + size) for start in starts]

        return padded, spans(padded.shape[0]), spans(padded.shape[1])

    def count(self, height: int, width: int) -> int:
        """The number of tiles that cover an image of this size in pixels, at its first scale."""
        if self.rule == "shrink":
            return 1
        rows, columns = (
            self.starts(max(round(n * self.scales[0]), self.side)) for n in (height, width)
        )
        return len(rows) * len(columns)

    def tile_at(self, view: np.ndarray, row: float, column: float) -> np.ndarray:
        """A copy of the tile centred on the pixel (row, column), moved to lie inside the view."""
        view = self.padded(view)
        top, left = (
            int(np.clip(at - self.side / 2, 0, n - self.side))
            for at, n in zip((row, column), view.shape, strict=False)
        )
        return view[top : top + self.side, left : left + self.side].copy()

    def sample(self, image: np.ndarray, most: int, rng: Generator) -> list[np.ndarray]:
        """Up to `most` different tiles, chosen at random from all places and scales."""
        places = [
            (view, top, left)
            for view in map(self.padded, replace(self, wide_only=False).views(image))
            for top in self.starts(view.shape[0])
            for left in self.starts(view.shape[1])
        ]
        chosen = (places[i] for i in rng.permutation(len(places))[:most])
        return [v[y : y + self.side, x : x + self.side].copy() for v, y, x in chosen]


def turned(tile: np.ndarray, way: int) -> np.ndarray:
    """The tile in orientation `way`, from 0 (unchanged) to 7: quarter turns, mirrored from 4 on."""
    return np.ascontiguousarray(np.rot90(tile[:, ::-1] if way & 4 else tile, way & 3))
