"""Limits on crack width, and the band that a width falls in. They are suggestions only."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..errors import CrackError
from .scales import number_in

MM_IN = {"mm": 1.0, "in": 25.4}
ROUNDING = 1e-9  # millimetres
NO_SCALE, TOO_THIN = "no scale", "too thin to judge"
UNKNOWN_RANK = 0.25  # a width that is not known sorts just above those within the first limit
# Okabe and Ito's colours, which the colour-blind can tell apart.
RISING_COLOURS = ("#009E73", "#F0E442", "#E69F00", "#D55E00")
UNSURE_COLOUR, NO_SCALE_COLOUR = "#CC79A7", "#56B4E9"
POSSIBLE_COLOUR = "#0072B2"


def length_text(millimetres: float, unit: str, digits: int = 2) -> str:
    """A length such as "0.25 mm", in `unit` ("mm" or "in") with `digits` significant digits."""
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
    under_first: bool = False  # a width on the first limit is already past it

    def bands(self, unit: str) -> list[Band]:
        """The bands that the limits divide widths into, the narrowest first."""
        limits = [length_text(limit, unit, 3) for limit in self.limits]
        spans = (f"{low.split()[0]} to {high}" for low, high in pairwise(limits))
        first = "under" if self.under_first else "within"
        titles = [f"{first} {limits[0]}", *spans, f"over {limits[-1]}"]
        if self.names:
            titles = [f"{name}: {title}" for name, title in zip(self.names, titles, strict=True)]
        colours = (-(-3 * n // len(limits)) for n in range(len(titles)))
        return [
            Band(title, RISING_COLOURS[next(colours)], rank) for rank, title in enumerate(titles)
        ]

    def _passed(self, width: float) -> int:
        """How many limits a width has passed."""
        return sum(
            width > limit + (-ROUNDING if self.under_first and not number else ROUNDING)
            for number, limit in enumerate(self.limits)
        )

    def band(self, low: float, high: float, thin: bool, unit: str) -> Band:
        """The band of a width that lies somewhere from `low` to `high` millimetres."""
        first, last = self._passed(low), self._passed(high)
        if first == last:
            return self.bands(unit)[first]
        if thin and not first:
            return Band(TOO_THIN, UNSURE_COLOUR, UNKNOWN_RANK)
        title = f"may be over {length_text(self.limits[last - 1], unit, 3)}"
        if first:
            title = f"over {length_text(self.limits[first - 1], unit, 3)}, {title}"
        return Band(title, UNSURE_COLOUR, last - 0.5)


def _inches(*limits: float) -> tuple[float, ...]:
    return tuple(limit * MM_IN["in"] for limit in limits)


_STATES = ("state 1", "state 2", "state 3")
_CATEGORIES = tuple(f"category {number}" for number in range(6))
STANDARDS = {
    "en-1992": Standard("EN 1992-1-1, reinforced", (0.3,)),
    "en-1992-x0": Standard("EN 1992-1-1, classes X0 and XC1", (0.4,)),
    "en-1992-prestressed": Standard("EN 1992-1-1, bonded tendons", (0.2,)),
    "aashto": Standard("AASHTO elements, reinforced", _inches(0.012, 0.05), _STATES, True),
    "aashto-prestressed": Standard(
        "AASHTO elements, prestressed", _inches(0.004, 0.009), _STATES, True
    ),
    "aci-dry": Standard("ACI 224R, dry air", _inches(0.016)),
    "aci-moist": Standard("ACI 224R, moist air or soil", _inches(0.012)),
    "aci-deicing": Standard("ACI 224R, de-icing salts", _inches(0.007)),
    "aci-seawater": Standard("ACI 224R, seawater", _inches(0.006)),
    "aci-water": Standard("ACI 224R, water-retaining", _inches(0.004)),
    "bre-251": Standard("BRE Digest 251, masonry", (0.1, 1, 5, 15, 25), _CATEGORIES),
}
USUAL_STANDARD = "en-1992"


def own_standard(limits: Sequence[str | float], unit: str) -> Standard:
    """A standard with the user's limits, which are given in `unit`."""
    values = sorted({round(number_in(str(limit)) * MM_IN[unit], 9) for limit in limits})
    if not values or not all(0 < value < float("inf") for value in values):
        raise CrackError("Limits are numbers above zero with spaces between them, as in: 0.2 0.5")
    return Standard("Own limits", tuple(values))
