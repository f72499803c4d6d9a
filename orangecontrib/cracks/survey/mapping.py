"""A photograph's scale: the mapping from its pixels to millimetres on a flat surface."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import CrackError
from ..imaging.exif import Capture
from ..measuring.cracks import STATION, Crack
from .scales import CLICK_ERROR, LARGEST, SMALLEST, ScaleInput

LENS_ERROR = 0.1  # of a scale from distance: the stated focal length holds only from afar
EXACT_STATION = np.dtype([(name, "f8") for name in STATION.names or ()])


@dataclass(frozen=True, eq=False)
class Scale:
    matrix: np.ndarray  # a homography, from a pixel (x, y, 1) to millimetres
    shape: tuple[int, int]  # the photograph's height and width
    source: str
    error: float = 0.0  # as a share

    @classmethod
    def uniform(cls, size: float, shape: tuple[int, int], source: str, error: float) -> "Scale":
        """The scale of a surface seen square on, at `size` millimetres a pixel."""
        return cls(np.diag([size, size, 1.0]), shape, source, error)

    @cached_property
    def is_uniform(self) -> bool:
        """Whether a pixel has one size everywhere, as on a surface seen square on."""
        return bool(np.array_equal(self.matrix, np.diag([self.matrix[0, 0]] * 2 + [1])))

    def _projected(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points, float) @ self.matrix[:, :2].T + self.matrix[:, 2]

    def to_surface(self, points: np.ndarray) -> np.ndarray:
        """Rows (x, y) in millimetres, for rows (x, y) in pixels."""
        projected = self._projected(points)
        return projected[:, :2] / projected[:, 2:]

    def _jacobians(self, points: np.ndarray) -> np.ndarray:
        """For each point, the 2 by 2 matrix that turns a short step in pixels into millimetres."""
        moved = self.to_surface(points)[:, :, None] * self.matrix[2, :2]
        return (self.matrix[:2, :2] - moved) / self._projected(points)[:, 2, None, None]

    def pixel_areas(self, points: np.ndarray) -> np.ndarray:
        """The square millimetres that one pixel covers at each point (x, y)."""
        return np.abs(np.linalg.det(self._jacobians(points)))

    @property
    def _corners(self) -> np.ndarray:
        return np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * self.shape[::-1]

    @property
    def shows_horizon(self) -> bool:
        """Whether the photograph reaches the surface's horizon, where a pixel has no size."""
        depths = self._projected(self._corners)[:, 2]
        return not ((depths > 0).all() or (depths < 0).all())

    @cached_property
    def mm_per_pixel(self) -> float:
        """A pixel's size at the photograph's centre. It is for display, not for converting."""
        if self.is_uniform:
            return float(self.matrix[0, 0])
        return float(self.pixel_areas(self._corners.mean(0, keepdims=True))[0] ** 0.5)

    @cached_property
    def coarsest(self) -> float:
        """The most millimetres that a pixel spans, in any corner and direction."""
        if self.is_uniform:
            return self.mm_per_pixel
        return float(np.linalg.norm(self._jacobians(self._corners), 2, axis=(1, 2)).max())

    def _stretches(self, crack: Crack) -> tuple[np.ndarray | float, np.ndarray | float]:
        """Millimetres a pixel at each station: along the crack, and across it."""
        if self.is_uniform:
            return self.mm_per_pixel, self.mm_per_pixel
        steps = np.vstack([np.gradient(p, axis=0) if len(p) > 1 else 0 * p for p in crack.lines])
        angles = np.arctan2(steps[:, 1], steps[:, 0])
        headings = np.column_stack([np.cos(angles), np.sin(angles)])[..., None]
        along = np.linalg.norm(self._jacobians(crack.points) @ headings, axis=(1, 2))
        # Slant skews right angles, so a width is the strip's area over its length.
        return along, self.pixel_areas(crack.points) / along

    def on_surface(self, crack: Crack) -> Crack:
        """The crack with each station's place, length and widths in millimetres."""
        stations, (along, across) = crack.stations.astype(EXACT_STATION), self._stretches(crack)
        stations["x"], stations["y"] = self.to_surface(crack.points).T
        stations["step"] *= along
        for name in ("width", "low", "high"):
            stations[name] *= across
        return replace(crack, stations=stations)

    def widened(self, low: float, high: float) -> tuple[float, float]:
        """A range of millimetres, widened by the scale's own error."""
        return low * (1 - self.error), high * (1 + self.error)


def scale_from(given: ScaleInput, capture: Capture, shape: tuple[int, int]) -> Scale | str:
    """The scale of a photograph of this height and width, or else why it has none."""
    if given.value == 0:
        return "it is marked 'no scale'"
    if not SMALLEST <= given.value <= LARGEST:
        return f"{given.value:g} is outside the range {SMALLEST:g} to {LARGEST:g}"
    if given.homography:
        scale = Scale(np.reshape(given.homography, (3, 3)), shape, given.source, given.error)
        if scale.shows_horizon or not SMALLEST <= scale.mm_per_pixel <= scale.coarsest <= LARGEST:
            return "the view is too slanted"
        return scale
    if given.kind == "mm_per_pixel":
        return Scale.uniform(given.value, shape, given.source, given.error)
    if (working := given.value * 1000 - (capture.focal_mm or 0)) <= 0:
        return "the distance is shorter than the focal length"
    if not capture.focal_px:
        return capture.doubt or "the focal length is not known"
    source = f"{given.value:g} m away ({given.source}), and the EXIF focal length"
    return Scale.uniform(working / capture.focal_px, shape, source, LENS_ERROR)


def rectangle_scale(corners: Sequence[Sequence[float]], width: float, height: float) -> ScaleInput:
    """The scale of a slanted view, from a rectangle on the surface whose size is known.

    `corners` are its four corners (x, y) in pixels, in order around it. `width` is the side from
    the first corner to the second, and `height` the next side, both in millimetres.
    """
    from skimage.transform import estimate_transform

    points = np.array(corners, float)
    if points.shape != (4, 2) or not 0 < min(width, height) <= max(width, height) < np.inf:
        raise CrackError("A rectangle needs four corners (x, y), and sides above zero.")
    sides = np.roll(points, -1, 0) - points
    turns = np.linalg.det(np.stack([sides, np.roll(sides, -1, 0)], 1))
    if not ((turns > 0).all() or (turns < 0).all()):
        raise CrackError("Give the rectangle's corners in order around it.")
    target = np.array([(0, 0), (width, 0), (width, height), (0, height)], float)
    matrix = estimate_transform("projective", points, target).params
    lengths = np.linalg.norm(sides, axis=1)
    size, error = float(2 * (width + height) / lengths.sum()), float(CLICK_ERROR / lengths.min())
    source = f"a rectangle of {width:g} by {height:g} mm"
    return ScaleInput("mm_per_pixel", size, source, error, matrix.ravel().tolist())
