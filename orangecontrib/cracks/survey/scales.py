"""How large a pixel is on the concrete, and how that is known."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from ..imaging.exif import Capture

LENS_ERROR = 0.1  # of a scale from distance: the stated focal length holds only from afar
CLICK_ERROR = 2  # pixels
SMALLEST, LARGEST = 0.0001, 1000  # millimetres a pixel, or metres away
Kind = Literal["mm_per_pixel", "distance_m"]
KINDS: tuple[Kind, ...] = ("mm_per_pixel", "distance_m")


def number_in(text: str) -> float:
    """Written with a decimal point or comma; NaN if it is no number."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


@dataclass(frozen=True)
class Scale:
    mm_per_pixel: float
    source: str
    error: float = 0.0  # as a share

    def span(self, low: float, high: float) -> tuple[float, float]:
        """A range of pixels in millimetres, widened by the scale's own error."""
        size = self.mm_per_pixel
        return low * size * (1 - self.error), high * size * (1 + self.error)


@dataclass(frozen=True)
class ScaleInput:
    """What the user said: a scale itself, or the distance from the camera. Zero means no scale."""

    kind: Kind
    value: float
    source: str
    error: float = 0.0

    def doubt(self, capture: "Capture") -> str | None:
        """Why this gives the photograph no scale, if it gives none."""
        if self.value == 0:
            return "it is marked 'no scale'"
        if not SMALLEST <= self.value <= LARGEST:
            return f"{self.value:g} is outside the range {SMALLEST:g} to {LARGEST:g}"
        if self.kind == "mm_per_pixel":
            return None
        if self.value * 1000 <= (capture.focal_mm or 0):
            return "the distance is shorter than the focal length"
        return None if capture.focal_px else capture.doubt

    def scale(self, capture: "Capture") -> Scale | None:
        if self.doubt(capture):
            return None
        if self.kind == "mm_per_pixel":
            return Scale(self.value, self.source, self.error)
        assert capture.focal_px
        source = f"{self.value:g} m away ({self.source}), and the EXIF focal length"
        working = self.value * 1000 - (capture.focal_mm or 0)
        return Scale(working / capture.focal_px, source, LENS_ERROR)


UNSCALED = ScaleInput("mm_per_pixel", 0.0, "none")
"""For an overview, to which the scale of the other photographs must not apply."""


def clicked_scale(pixels: float, millimetres: float) -> ScaleInput:
    source = f"two clicks {millimetres:g} mm apart"
    return ScaleInput("mm_per_pixel", millimetres / pixels, source, CLICK_ERROR / pixels)
