"""What the user says about a photograph's scale. `mapping` turns that into millimetres."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal

CLICK_ERROR = 2  # pixels
SMALLEST, LARGEST = 0.0001, 1000  # millimetres a pixel, or metres away
Kind = Literal["mm_per_pixel", "distance_m"]
KINDS: tuple[Kind, ...] = ("mm_per_pixel", "distance_m")
GIVEN_FOR_ALL = "given for all"  # the source of a scale that all photographs share


def number_in(text: str) -> float:
    """The number that is written with a decimal point or comma; NaN if there is none."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


@dataclass(frozen=True)
class ScaleInput:
    """A scale as it was given: millimetres a pixel, or metres from the camera. Zero means none."""

    kind: Kind
    value: float
    source: str  # where it came from, in words for the report
    error: float = 0.0  # its uncertainty, as a share
    # For a slanted view: 3 by 3 numbers, row by row, that take a pixel (x, y, 1) to millimetres.
    homography: list[float] | None = None
    # A pixel (x, y), and the share by which the error grows with each pixel of distance from it.
    spread: list[float] | None = None

    def literal(self) -> dict[str, Any]:
        """The fields that are set, as a review holds them."""
        return {name: value for name, value in asdict(self).items() if value is not None}


UNSCALED = ScaleInput("mm_per_pixel", 0.0, "none")
"""For an overview, to which the scale of the other photographs must not apply."""


def clicked_scale(pixels: float, millimetres: float) -> ScaleInput:
    """The scale of a photograph in which two clicks, `pixels` apart, span a known length."""
    source = f"two clicks {millimetres:g} mm apart"
    return ScaleInput("mm_per_pixel", millimetres / pixels, source, CLICK_ERROR / pixels)
