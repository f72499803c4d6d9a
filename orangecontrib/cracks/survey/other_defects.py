"""Defects other than cracks, which the user outlines."""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from ..measuring.cracks import Line
from .mapping import Scale
from .polygons import polygon_area
from .standards import MM_IN

KINDS = ("spall", "exposed rebar", "corrosion", "efflorescence")  # the user may name others
OTHER_COLOUR = "#9B30D9"
# For each unit of length: its units of area, the smallest first, with their square millimetres.
AREA_UNITS = {
    "mm": {"mm²": 1.0, "cm²": 100.0, "m²": 1e6},
    "in": {"in²": MM_IN["in"] ** 2, "ft²": (12 * MM_IN["in"]) ** 2},
}


class Outlined(TypedDict):
    """As a review holds it."""

    kind: str
    corners: Line


@dataclass(frozen=True, eq=False)
class OtherDefect:
    number: int  # within its photograph, from the same series as the cracks
    kind: str
    corners: Line
    area: float  # in pixels
    surface_area: float | None  # in square millimetres, if the photograph has a scale

    @classmethod
    def of(cls, outlined: Outlined, number: int, scale: Scale | None) -> "OtherDefect":
        corners = outlined["corners"]
        on_surface = polygon_area(scale.to_surface(np.array(corners))) if scale else None
        return cls(number, outlined["kind"], corners, polygon_area(corners), on_surface)

    @property
    def centre(self) -> tuple[float, float]:
        """The middle (x, y) of the box around it."""
        x, y = ((np.min(self.corners, 0) + np.max(self.corners, 0)) / 2).tolist()
        return x, y

    def area_text(self, unit: str) -> str:
        """Its area in words, such as "340 cm²", or "5,200 px²" without a scale."""
        name, size = "px²", self.area
        if self.surface_area is not None:
            units = AREA_UNITS[unit]
            fitting = [name for name, size in units.items() if self.surface_area >= size]
            name = fitting[-1] if fitting else next(iter(units))
            size = self.surface_area / units[name]
        return f"{float(f'{size:.3g}'):,.12g} {name}"
