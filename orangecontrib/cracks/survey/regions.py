"""The parts of a photograph that a review leaves out."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ..measuring.cracks import Line, in_box
from .polygons import in_polygons

MEASURING_SIDE = 1000  # pixels; the size at which the area of polygons is counted


class Regions(NamedTuple):
    """A place is excluded if it lies in a box or polygon, or beyond all of the `kept` polygons."""

    boxes: list[list[float]]  # left, top, right, bottom
    polygons: list[Line]
    kept: list[Line]

    def __bool__(self) -> bool:
        return any(self)

    def outside(self, points: np.ndarray) -> np.ndarray:
        """Which points (x, y) are not excluded."""
        outside = in_polygons(points, self.kept) if self.kept else np.ones(len(points), bool)
        for box in self.boxes:
            outside &= ~in_box(points, box)
        return outside & ~in_polygons(points, self.polygons) if self.polygons else outside

    def picture(self, shape: tuple[int, int], size: tuple[int, int] | None = None) -> Image.Image:
        """255 where a photograph of this height and width is excluded, else 0.

        The picture has the photograph's size, unless `size` gives another width and height.
        """
        size = size or shape[::-1]
        picture = Image.new("L", size, 255 if self.kept else 0)
        draw, zoom = ImageDraw.Draw(picture), np.divide(size, shape[::-1])
        for polygons, shade in ((self.kept, 0), (self.polygons, 255)):
            for corners in polygons:
                draw.polygon(np.multiply(corners, zoom).ravel().tolist(), shade)
        for box in self.boxes:
            draw.rectangle(np.multiply(box, np.tile(zoom, 2)).tolist(), 255)
        return picture

    def share(self, shape: tuple[int, int]) -> float:
        """The excluded share, from 0 to 1, of a photograph of this height and width."""
        if self.polygons or self.kept:
            picture = self.picture(shape, (MEASURING_SIDE, MEASURING_SIDE))
            return float(np.asarray(picture).mean()) / 255
        boxes = np.clip(np.reshape(self.boxes, (-1, 4)), 0, shape[::-1] * 2)
        xs, ys = np.unique(boxes[:, ::2]), np.unique(boxes[:, 1::2])
        cells = np.outer(np.diff(ys), np.diff(xs))
        inside = np.zeros(cells.shape, bool)
        for box in boxes:
            (left, right), (top, bottom) = xs.searchsorted(box[::2]), ys.searchsorted(box[1::2])
            inside[top:bottom, left:right] = True
        return float(cells[inside].sum() / (shape[0] * shape[1]))
