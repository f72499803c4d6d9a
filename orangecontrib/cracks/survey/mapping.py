"""A photograph's scale: the mapping from its pixels to millimetres on a flat surface."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import CrackError
from ..imaging.exif import Capture
from ..imaging.found_scale import FoundScale
from ..imaging.homographies import fitted, frame_of, jacobians, projected, reaches_horizon, zooms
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
    spread: Sequence[float] | None = None  # as a ScaleInput's

    @classmethod
    def uniform(cls, size: float, shape: tuple[int, int], source: str, error: float) -> "Scale":
        """The scale of a surface seen square on, at `size` millimetres a pixel."""
        return cls(np.diag([size, size, 1.0]), shape, source, error)

    @cached_property
    def is_uniform(self) -> bool:
        """Whether a pixel has one size everywhere, as on a surface seen square on."""
        return bool(np.array_equal(self.matrix, np.diag([self.matrix[0, 0]] * 2 + [1])))

    def to_surface(self, points: np.ndarray) -> np.ndarray:
        """Rows (x, y) in millimetres, for rows (x, y) in pixels."""
        return projected(self.matrix, points)

    def pixel_areas(self, points: np.ndarray) -> np.ndarray:
        """The square millimetres that one pixel covers at each point (x, y)."""
        return zooms(self.matrix, points) ** 2

    @cached_property
    def mm_per_pixel(self) -> float:
        """A pixel's size at the photograph's centre. It is for display, not for converting."""
        if self.is_uniform:
            return float(self.matrix[0, 0])
        return float(zooms(self.matrix, frame_of(self.shape).mean(0, keepdims=True))[0])

    @cached_property
    def coarsest(self) -> float:
        """The most millimetres that a pixel spans, in any corner and direction."""
        if self.is_uniform:
            return self.mm_per_pixel
        steps = jacobians(self.matrix, frame_of(self.shape))
        return float(np.linalg.norm(steps, 2, axis=(1, 2)).max())

    def _stretches(self, crack: Crack) -> tuple[np.ndarray | float, np.ndarray | float]:
        """Millimetres a pixel at each station: along the crack, and across it."""
        if self.is_uniform:
            return self.mm_per_pixel, self.mm_per_pixel
        steps = np.vstack([np.gradient(p, axis=0) if len(p) > 1 else 0 * p for p in crack.lines])
        angles = np.arctan2(steps[:, 1], steps[:, 0])
        headings = np.column_stack([np.cos(angles), np.sin(angles)])[..., None]
        along = np.linalg.norm(jacobians(self.matrix, crack.points) @ headings, axis=(1, 2))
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

    def errors_at(self, points: np.ndarray) -> np.ndarray:
        """The scale's own error at each point (x, y), as a share."""
        x, y, growth = self.spread or (0, 0, 0)
        return np.minimum(self.error + growth * np.linalg.norm(points - (x, y), axis=1), 1)

    def width_range(self, crack: Crack) -> tuple[float, float]:
        """The least and most millimetres of a crack's greatest width, with the scale's error."""
        across, errors = self._stretches(crack)[1], self.errors_at(crack.points.astype(float))
        low, high = (crack.stations[end].astype(float) * across for end in ("low", "high"))
        return float((low * (1 - errors)).max()), float((high * (1 + errors)).max())


def scale_from(given: ScaleInput, capture: Capture, shape: tuple[int, int]) -> Scale | str:
    """The scale of a photograph of this height and width, or else why it has none."""
    if given.value == 0:
        return "it is marked 'no scale'"
    if not SMALLEST <= given.value <= LARGEST:
        return f"{given.value:g} is outside the range {SMALLEST:g} to {LARGEST:g}"
    if given.homography:
        matrix = np.reshape(given.homography, (3, 3)).astype(float)
        scale = Scale(matrix, shape, given.source, given.error, given.spread)
        if reaches_horizon(matrix, shape) or not (
            scale.mm_per_pixel >= SMALLEST and scale.coarsest <= LARGEST
        ):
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


def scale_found(found: FoundScale, shape: tuple[int, int]) -> Scale | str:
    """As `scale_from`, for the scale that the photograph holds itself."""
    if found.homography is None:
        return found.source
    return scale_from(ScaleInput("mm_per_pixel", 1, **vars(found)), Capture(), shape)


def rectangle_scale(corners: Sequence[Sequence[float]], width: float, height: float) -> ScaleInput:
    """The scale of a slanted view, from a rectangle on the surface whose size is known.

    `corners` are its four corners (x, y) in pixels, in order around it. `width` is the side from
    the first corner to the second, and `height` the next side, both in millimetres.
    """
    points = np.array(corners, float)
    if points.shape != (4, 2) or not 0 < min(width, height) <= max(width, height) < np.inf:
        raise CrackError("A rectangle needs four corners (x, y), and sides above zero.")
    sides = np.roll(points, -1, 0) - points
    turns = np.linalg.det(np.stack([sides, np.roll(sides, -1, 0)], 1))
    if not ((turns > 0).all() or (turns < 0).all()):
        raise CrackError("Give the rectangle's corners in order around it.")
    if (matrix := fitted(points, frame_of((height, width)))) is None:
        raise CrackError("These corners are too nearly in one line.")
    lengths = np.linalg.norm(sides, axis=1)
    size, error = float(2 * (width + height) / lengths.sum()), float(CLICK_ERROR / lengths.min())
    source = f"a rectangle of {width:g} by {height:g} mm"
    # A wrong click also tilts the surface, which tells more the further away a place is.
    spread = [*points.mean(0).tolist(), float(2 * error / lengths.min())]
    return ScaleInput("mm_per_pixel", size, source, error, matrix.ravel().tolist(), spread)
