"""Limits on crack width, and the band that a width falls in. They are suggestions only."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..errors import CrackError

MM_IN = {"mm": 1.0, "in": 25.4}
NO_SCALE, TOO_THIN = "no scale", "too thin to judge"
# Okabe and Ito's colours, which the colour-blind can tell apart.
RISING_COLOURS = ("#009E73", "#F0E442", "#E69F00", "#D55E00")
UNSURE_COLOUR, NO_SCALE_COLOUR = "#CC79A7", "#56B4E9"


def length_text(millimetres: float, unit: str, digits: int = 2) -> str:
    return f"{float(f'{millimetres / MM_IN[unit]:.{digits}g}'):g} {unit}"


@dataclass(frozen=True)
class Band:
    title: str
    colour: str
    rank: float  # the higher, the sooner someone should look


@dataclass(frozen=True)
class Standard:
    title: str
    limits: tuple[float, ...]  # in millimetres, rising; a width on a limit is within it
    names: tuple[str, ...] = ()  # of the bands

    def bands(self, unit: str) -> list[Band]:
        limits = [length_text(limit, unit, 3) for limit in self.limits]
        spans = (f"{low.split()[0]} to {high}" for low, high in pairwise(limits))
        titles = [f"within {limits[0]}", *spans, f"over {limits[-1]}"]
        if self.names:
            titles = [f"{name}: {title}" for name, title in zip(self.names, titles, strict=True)]
        colours = (-(-3 * n // len(limits)) for n in range(len(titles)))
        return [
            Band(title, RISING_COLOURS[next(colours)], rank) for rank, title in enumerate(titles)
        ]

    def band(self, low: float, high: float, thin: bool, unit: str) -> Band:
        """For a width that lies somewhere from `low` to `high` millimetres."""
        first, last = (bisect_left(self.limits, width - 1e-9) for width in (low, high))
        if first == last:
            return self.bands(unit)[first]
        if thin and not first:
            return Band(TOO_THIN, UNSURE_COLOUR, 0.25)
        title = f"may be over {length_text(self.limits[last - 1], unit, 3)}"
        if first:
            title = f"over {length_text(self.limits[first - 1], unit, 3)}, {title}"
        return Band(title, UNSURE_COLOUR, last - 0.5)


_STATES = ("state 1", "state 2", "state 3")
STANDARDS = {
    "en-1992": Standard("EN 1992-1-1, reinforced", (0.3,)),
    "en-1992-x0": Standard("EN 1992-1-1, classes X0 and XC1", (0.4,)),
    "aashto": Standard("AASHTO elements, reinforced", (0.012 * 25.4, 0.05 * 25.4), _STATES),
    "aashto-prestressed": Standard(
        "AASHTO elements, prestressed", (0.004 * 25.4, 0.009 * 25.4), _STATES
    ),
    "aci-dry": Standard("ACI 224R, dry air", (0.41,)),
    "aci-moist": Standard("ACI 224R, moist air or soil", (0.3,)),
    "aci-deicing": Standard("ACI 224R, de-icing salts", (0.18,)),
    "aci-seawater": Standard("ACI 224R, seawater", (0.15,)),
    "aci-water": Standard("ACI 224R, water-retaining", (0.1,)),
    "bre-251": Standard("BRE Digest 251, masonry", (0.1, 1, 5, 15, 25)),
}
USUAL_STANDARD = "en-1992"


def own_standard(limits: Sequence[str | float], unit: str) -> Standard:
    try:
        values = sorted({float(str(limit).replace(",", ".")) * MM_IN[unit] for limit in limits})
    except ValueError:
        values = []
    if not values or not all(0 < value < float("inf") for value in values):
        raise CrackError("Limits are numbers above zero with spaces between them, as in: 0.2 0.5")
    return Standard("Own limits", tuple(values))
