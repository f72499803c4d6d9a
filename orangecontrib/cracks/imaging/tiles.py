"""How an image of any size is presented to a network that takes squares."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from .reading import resize

SMALLEST_FAR_VIEW = 96  # pixels
OUTLINED_SCALES = (1.0, 1 / 4, 1 / 12)  # for cracks that are fine, wide and gaping


@dataclass(frozen=True)
class Sizing:
    """Either shrink the image to one tile, or cover it with overlapping tiles at each scale."""

    rule: Literal["shrink", "tiles"]
    side: int = 256
    overlap: int = 32
    scales: tuple[float, ...] = (1.0,)
    wide_only: bool = False  # later scales add only the head's last map, that of wide cracks
    window: int = 0  # if set, images are run in windows up to this side, which overlap less often

    def views(self, image: np.ndarray) -> Iterator[np.ndarray]:
        """The image at its first scale, then at each other one where enough of it is left."""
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
        """Mirrored at the right and bottom up to a whole tile, and to a multiple of `multiple`."""
        extra = [(0, max(self.side - n, -n % multiple)) for n in view.shape[:2]]
        return np.pad(view, [*extra, (0, 0)], mode="symmetric") if np.any(extra) else view

    def starts(self, length: int) -> list[int]:
        """Where tiles begin along a side of a padded view."""
        return [*range(0, length - self.side, self.side - self.overlap), length - self.side]

    def cover(
        self, view: np.ndarray, stride: int, far: bool = False
    ) -> tuple[np.ndarray, list[slice], list[slice]]:
        """The padded view, and the rows and the columns of equal windows that cover it."""
        side = stride if self.window else self.side
        if far:  # mirrored to fill a tile, a straight joint would bend like a crack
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
        """The tiles that cover an image at its first scale."""
        if self.rule == "shrink":
            return 1
        rows, columns = (
            self.starts(max(round(n * self.scales[0]), self.side)) for n in (height, width)
        )
        return len(rows) * len(columns)

    def tile_at(self, view: np.ndarray, row: float, column: float) -> np.ndarray:
        """The tile centred on a point, or as near to that as the edges allow."""
        view = self.padded(view)
        top, left = (
            int(np.clip(at - self.side / 2, 0, n - self.side))
            for at, n in zip((row, column), view.shape, strict=False)
        )
        return view[top : top + self.side, left : left + self.side].copy()

    def sample(self, image: np.ndarray, most: int, rng: Generator) -> list[np.ndarray]:
        """Up to `most` tiles from different places, at every scale."""
        places = [
            (view, top, left)
            for view in map(self.padded, replace(self, wide_only=False).views(image))
            for top in self.starts(view.shape[0])
            for left in self.starts(view.shape[1])
        ]
        chosen = (places[i] for i in rng.permutation(len(places))[:most])
        return [v[y : y + self.side, x : x + self.side].copy() for v, y, x in chosen]


def turned(tile: np.ndarray, way: int) -> np.ndarray:
    """One of the eight quarter turns and flips; 0 leaves the tile as it is."""
    return np.ascontiguousarray(np.rot90(tile[:, ::-1] if way & 4 else tile, way & 3))
