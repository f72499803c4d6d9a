"""An inspection as two tables, for spreadsheets and for Orange. None is a missing value."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..survey.assessment import Assessment
from ..survey.grading import REVIEWED, Graded
from ..survey.inspection import Inspection
from ..survey.standards import MM_IN

DENSITIES = {"mm": ("m_per_m2", 1000), "in": ("ft_per_ft2", 304.8)}


class Column(NamedTuple):
    name: str
    kind: str  # number, category, text or time
    value: Callable[..., Any]


def _real(photo: Assessment, pixels: float | None, unit: str, power: int = 1) -> float | None:
    if photo.scale is None or pixels is None:
        return None
    return pixels * (photo.scale.mm_per_pixel / MM_IN[unit]) ** power


def _in(unit: str, millimetres: float | None) -> float | None:
    return None if millimetres is None else millimetres / MM_IN[unit]


def _if_measured(graded: Graded, pixels: float) -> float | None:
    return pixels if graded.crack.width_range[1] < float("inf") else None


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"


def crack_columns(unit: str) -> list[Column]:
    """Their values take a photograph's assessment and one of its cracks."""
    numbers: dict[str, Callable[[Assessment, Graded], float | None]] = {
        "crack": lambda p, g: p.cracks.index(g) + 1,
        "length_px": lambda p, g: g.crack.length,
        "mean_width_px": lambda p, g: _if_measured(g, g.crack.mean_width),
        "max_width_px": lambda p, g: _if_measured(g, g.crack.max_width),
        "area_px": lambda p, g: _if_measured(g, g.crack.area),
        f"length_{unit}": lambda p, g: _real(p, g.crack.length, unit),
        f"mean_width_{unit}": lambda p, g: _real(p, _if_measured(g, g.crack.mean_width), unit),
        f"max_width_{unit}": lambda p, g: _in(unit, g.width),
        f"max_width_low_{unit}": lambda p, g: _in(unit, g.low),
        f"max_width_high_{unit}": lambda p, g: _in(unit, g.high),
        f"gauge_{unit}": lambda p, g: _in(unit, g.gauge),
        f"area_{unit}2": lambda p, g: _real(p, _if_measured(g, g.crack.area), unit, 2),
        "orientation_deg": lambda p, g: g.crack.orientation,
        "branches": lambda p, g: g.crack.branches,
        "x": lambda p, g: g.crack.centre[0],
        "y": lambda p, g: g.crack.centre[1],
        "widest_x": lambda p, g: g.crack.widest_point[0],
        "widest_y": lambda p, g: g.crack.widest_point[1],
        "score": lambda p, g: g.crack.score if g.crack.is_found else None,
    }
    return [
        *(Column(name, "number", value) for name, value in numbers.items()),
        Column("band", "category", lambda p, g: g.band.title),
        Column("reviewed", "category", lambda p, g: _yes(g.reviewed)),
        Column("element", "category", lambda p, g: p.photograph.element or None),
    ]


def image_columns(unit: str) -> list[Column]:
    """Their values take a photograph's assessment. One that could not be assessed has no zeros."""
    density, span = DENSITIES[unit]

    def length(p: Assessment) -> float | None:
        return sum(g.crack.length for g in p.cracks) if p.is_assessed else None

    def per_area(p: Assessment, factor: float | None) -> float | None:
        total = length(p)
        return None if total is None or factor is None or p.area <= 0 else total / p.area * factor

    def width_px(p: Assessment) -> float | None:
        if widest := p.widest:
            return _if_measured(widest, widest.crack.max_width)
        return None if p.cracks else length(p)

    def width(p: Assessment) -> float | None:
        return _in(unit, widest.width) if (widest := p.widest) else _real(p, width_px(p), unit)

    numbers: dict[str, Callable[[Assessment], float | None]] = {
        "cracks": lambda p: len(p.cracks) if p.is_assessed else None,
        "possible_cracks": lambda p: len(p.possible) if p.possible or p.is_assessed else None,
        "total_length_px": length,
        "max_width_px": width_px,
        "density_px_per_mpx": lambda p: per_area(p, 1e6),
        f"total_length_{unit}": lambda p: _real(p, length(p), unit),
        f"max_width_{unit}": width,
        f"density_{density}": lambda p: per_area(
            p, span / p.scale.mm_per_pixel if p.scale else None
        ),
        "mm_per_pixel": lambda p: p.scale.mm_per_pixel if p.scale else None,
        "latitude": lambda p: p.findings.capture.latitude,
        "longitude": lambda p: p.findings.capture.longitude,
    }
    return [
        Column("verdict", "category", lambda p: p.verdict),
        Column("finding", "text", lambda p: p.remark),
        *(Column(name, "number", value) for name, value in numbers.items()),
        Column("time", "time", lambda p: p.findings.capture.time),
        Column("band", "category", lambda p: p.cracks[0].band.title if p.cracks else None),
        Column("scale_source", "text", lambda p: p.scale.source if p.scale else None),
        Column("reviewed", "category", lambda p: _yes(p.status == REVIEWED)),
        Column("element", "category", lambda p: p.photograph.element or None),
        Column("note", "text", lambda p: p.review.note or None),
    ]


def every_crack(inspection: Inspection) -> Iterator[tuple[int, Assessment, Graded]]:
    return (
        (i, photo, graded) for i, photo in inspection.assessed.items() for graded in photo.cracks
    )
