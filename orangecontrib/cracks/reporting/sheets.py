"""A survey as tables, for spreadsheets and for Orange. None is a missing value."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from ..measuring.cracks import Crack
from ..survey.assessment import Assessment
from ..survey.grading import POSSIBLE, REVIEWED, Graded
from ..survey.notes import Defect, Said
from ..survey.other_defects import OtherDefect
from ..survey.standards import MM_IN
from ..survey.whole_cracks import WholeCrack
from ..survey.widest import has_chosen_width

DENSITIES = {"mm": ("m_per_m2", 1000), "in": ("ft_per_ft2", 304.8)}


class Column(NamedTuple):
    name: str
    kind: str  # number, category, text or time
    value: Callable[..., Any]


def rounded(value: object) -> object:
    """A cell of a CSV file: a number without its last, meaningless digits, or else the value."""
    return round(value, 6) if isinstance(value, float) else value


def _in(unit: str, millimetres: float | None, power: int = 1) -> float | None:
    return None if millimetres is None else millimetres / MM_IN[unit] ** power


def _measured(crack: Crack | None, size: str) -> float | None:
    """One of a crack's sizes that rest on its width."""
    return getattr(crack, size) if crack and crack.is_measurable else None


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"


def reviewers_text(photo: Assessment) -> str:
    """Who edited the review and when each last did, such as "A. Name (2027-01-04 09:30)"."""
    edits = photo.review.reviewers.items()
    return "; ".join(
        f"{name} ({datetime.fromisoformat(time):%Y-%m-%d %H:%M})" for name, time in edits
    )


def _width_source(graded: Graded) -> str:
    if graded.gauge is not None and graded.width == graded.gauge:
        return "gauge"
    return "chosen point" if has_chosen_width(graded.crack) else "measured"


def _said(photo: Assessment, defect: Defect) -> Said:
    return defect.said if isinstance(defect, WholeCrack) else photo.said_of(defect)


NOTE_COLUMNS = (
    Column("urgent", "category", lambda p, defect: _yes(_said(p, defect).is_urgent)),
    Column("note", "text", lambda p, defect: _said(p, defect).text or None),
)


def crack_columns(unit: str) -> list[Column]:
    """The cracks' table. Each column's `value` takes an assessment and one of its cracks."""
    numbers: dict[str, Callable[[Assessment, Graded], float | None]] = {
        "crack": lambda p, g: g.number,
        "length_px": lambda p, g: g.crack.length,
        "mean_width_px": lambda p, g: _measured(g.crack, "mean_width"),
        "max_width_px": lambda p, g: _measured(g.crack, "max_width"),
        "area_px": lambda p, g: _measured(g.crack, "area"),
        f"length_{unit}": lambda p, g: _in(unit, g.surface.length if g.surface else None),
        f"mean_width_{unit}": lambda p, g: _in(unit, _measured(g.surface, "mean_width")),
        f"max_width_{unit}": lambda p, g: _in(unit, g.width),
        f"max_width_low_{unit}": lambda p, g: _in(unit, g.low),
        f"max_width_high_{unit}": lambda p, g: _in(unit, g.high),
        f"gauge_{unit}": lambda p, g: _in(unit, g.gauge),
        f"area_{unit}2": lambda p, g: _in(unit, _measured(g.surface, "area"), 2),
        "orientation_deg": lambda p, g: g.crack.orientation,
        "branches": lambda p, g: g.crack.branches,
        "x": lambda p, g: g.crack.centre[0],
        "y": lambda p, g: g.crack.centre[1],
        "widest_x": lambda p, g: g.widest_point[0],
        "widest_y": lambda p, g: g.widest_point[1],
        "score": lambda p, g: g.crack.score if g.crack.is_found else None,
    }
    return [
        *(Column(name, "number", value) for name, value in numbers.items()),
        Column("band", "category", lambda p, g: g.band.title),
        Column("reviewed", "category", lambda p, g: _yes(g.reviewed)),
        Column("element", "category", lambda p, g: p.photograph.element or None),
        Column("kind", "category", lambda p, g: g.crack.kind),
        Column("width_source", "category", lambda p, g: _width_source(g)),
        *NOTE_COLUMNS,
        Column("also_in", "text", lambda p, g: g.others if isinstance(g, WholeCrack) else None),
    ]


def other_defect_columns(unit: str) -> list[Column]:
    """The other defects' table. Each `value` takes an assessment and one of its other defects."""
    numbers: dict[str, Callable[[Assessment, OtherDefect], float | None]] = {
        "defect": lambda p, d: d.number,
        "area_px": lambda p, d: d.area,
        f"area_{unit}2": lambda p, d: _in(unit, d.surface_area, 2),
        "x": lambda p, d: d.centre[0],
        "y": lambda p, d: d.centre[1],
    }
    return [
        *(Column(name, "number", value) for name, value in numbers.items()),
        Column("kind", "category", lambda p, d: d.kind),
        Column("element", "category", lambda p, d: p.photograph.element or None),
        *NOTE_COLUMNS,
    ]


def _hidden_columns(unit: str) -> list[Column]:
    """They are empty unless short cracks are hidden."""

    def total(size: Callable[[Graded], float], needs_scale: bool = False) -> Callable:
        def value(p: Assessment) -> float | None:
            if not p.criteria.shortest or not p.is_assessed or (needs_scale and not p.scale):
                return None
            return sum(size(graded) for graded in p.hidden if graded.status != POSSIBLE)

        return value

    return [
        Column("hidden_cracks", "number", total(lambda g: 1)),
        Column("hidden_length_px", "number", total(lambda g: g.crack.length)),
        Column(f"hidden_length_{unit}", "number", total(lambda g: g.length / MM_IN[unit], True)),
    ]


def image_columns(unit: str) -> list[Column]:
    """The photographs' table. Each `value` takes an assessment; what is unknown is never zero."""
    density, span = DENSITIES[unit]

    def length(p: Assessment) -> float | None:
        return sum(g.crack.length for g in p.cracks) if p.is_assessed else None

    def millimetres(p: Assessment) -> float | None:
        lengths = (g.surface.length for g in p.cracks if g.surface)
        return sum(lengths, 0.0) if p.is_assessed and p.scale else None

    def per_area(total: float | None, area: float | None, factor: float) -> float | None:
        return None if total is None or not area else total / area * factor

    def width_px(p: Assessment) -> float | None:
        if widest := p.widest:
            return _measured(widest.crack, "max_width")
        return None if p.cracks else length(p)

    def width(p: Assessment) -> float | None:
        if widest := p.widest:
            return _in(unit, widest.width)
        return None if p.cracks else millimetres(p)

    def others(p: Assessment) -> int | None:
        """The detector does not look for them, so only a review can say that there are none."""
        return len(p.other_defects) if p.other_defects or p.status == REVIEWED else None

    numbers: dict[str, Callable[[Assessment], float | None]] = {
        "cracks": lambda p: len(p.cracks) if p.is_assessed else None,
        "possible_cracks": lambda p: len(p.possible) if p.possible or p.is_assessed else None,
        "total_length_px": length,
        "max_width_px": width_px,
        "density_px_per_mpx": lambda p: per_area(length(p), p.area, 1e6),
        f"total_length_{unit}": lambda p: _in(unit, millimetres(p)),
        f"max_width_{unit}": width,
        f"density_{density}": lambda p: per_area(millimetres(p), p.surface_area, span),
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
        Column("note", "text", lambda p: p.said_of(None).text or None),
        Column("reviewers", "text", lambda p: reviewers_text(p) or None),
        Column("urgent", "category", lambda p: _yes(p.is_urgent)),
        Column("other_defects", "number", others),
        *_hidden_columns(unit),
    ]
