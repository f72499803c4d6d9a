"""From the evidence on one crack to its change. None is claimed within the errors."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..survey.assessment import Assessment
from ..survey.grading import Graded
from ..survey.outlines import stretches as runs_of
from .evidence import Stretch
from .looking import ABSENT, PRESENT

# Tables hold these values; the most pressing comes first.
CHANGES = ("wider", "new", "longer", "not found", "not seen", "unchanged")
WIDER, NEW, LONGER, NOT_FOUND, NOT_SEEN, UNCHANGED = CHANGES

# Pixels are those of the coarser photograph.
LENGTH_ERROR, TIP_ERROR = 0.03, 8  # of one measurement: a share, and pixels
SHORTEST_GROWTH = 16  # pixels
LEAST_MEASURED = 30  # pixels of crack on which both widths were measured
LONG_STRETCH, STRETCH_MARGIN = 300, 2  # a part of so many pixels must grow by so many errors
MUCH = 0.25  # of a crack; a shorter part can look wider from another side, if its edges are stepped
MOSTLY_NEW = 0.15  # the share of a new crack that may seem to have been there
ENOUGH_SEEN = 0.3  # the share of a crack that must be seen, to say that it has not changed


class Amount(NamedTuple):
    """An increase, give or take `error`."""

    value: float
    error: float

    def scaled(self, factor: float, error: float) -> "Amount":
        """The same in another unit, by a factor whose own `error` is a share."""
        return Amount(self.value * factor, math.hypot(self.error, self.value * error) * factor)

    @property
    def is_certain(self) -> bool:
        return self.value > self.error


class Growth(NamedTuple):
    """An increase in pixels, and in millimetres if there is a scale."""

    pixels: Amount | None = None
    millimetres: Amount | None = None

    def __bool__(self) -> bool:
        return any(amount.is_certain for amount in self if amount)


class Finding(NamedTuple):
    """What the other visit shows of a crack. The shares are of its length."""

    present: float
    absent: float
    longer: Growth  # by the absent length
    wider: Growth
    marks: list[np.ndarray]  # for each stretch, its stations that are absent or wider
    looks_wider: bool  # in some part


def _unit(stretch: Stretch) -> float:
    return max(1 / stretch.way.zoom, 1) if stretch.way else 1


def _widening(stretch: Stretch, sign: int) -> tuple[Amount, np.ndarray] | None:
    """The increase in pixels over all of a stretch, and the stations that look wider.

    If much of it has surely grown, and the rest has not, the increase is that part's.
    """
    look, steps, unit = stretch.look, stretch.crack.stations["step"], _unit(stretch)
    rows = np.flatnonzero(np.isfinite(look["error"]))
    if steps[rows].sum() < LEAST_MEASURED * unit:
        return None
    wider, errors = sign * look["wider"][rows], look["error"][rows]
    whole = Amount(float(np.median(wider)), float(np.median(errors)))
    size = int(LONG_STRETCH * unit / steps[rows].mean()) | 1
    if whole.is_certain or len(rows) <= size:
        return whole, rows[: len(rows) * whole.is_certain]
    part = ndimage.median_filter(wider - STRETCH_MARGIN * errors, size, mode="constant") > 0
    if part.mean() < MUCH:
        return whole, rows[part]
    return Amount(float(np.median(wider[part])), float(np.median(errors[part]))), rows[part]


def _in_millimetres(amount: Amount, photo: Assessment, points: np.ndarray) -> Amount | None:
    if photo.scale is None:
        return None
    size = float(np.median(photo.scale.pixel_areas(points))) ** 0.5
    return amount.scaled(size, float(np.median(photo.scale.errors_at(points))))


def finding_of(
    graded: Graded, stretches: Sequence[Stretch], photos: Sequence[Assessment], is_later: bool
) -> Finding:
    """The finding on a crack, from its stretches and each one's photograph."""
    lengths, marks, widest, best = np.zeros(3), [], Growth(), -math.inf
    scale_error, looks_wider = 0.0, False
    for stretch, photo in zip(stretches, photos, strict=True):
        crack, states = stretch.crack, stretch.look["state"]
        steps = (photo.scale.on_surface(crack) if photo.scale else crack).stations["step"]
        if photo.scale:
            scale_error = max(scale_error, float(np.median(photo.scale.errors_at(crack.points))))
        absent = runs_of(crack, states == ABSENT, SHORTEST_GROWTH * _unit(stretch))
        lengths += steps.sum(), steps @ (states == PRESENT), steps @ absent
        marks.append(absent.copy())
        if widening := _widening(stretch, 1 if is_later else -1):
            amount, rows = widening
            marks[-1][rows] = True
            looks_wider |= bool(len(rows))
            if amount.value / amount.error > best:
                best = amount.value / amount.error
                widest = Growth(amount, _in_millimetres(amount, photo, crack.points))
    present, absent_share = (lengths[1:] / max(lengths[0], 1e-9)).tolist()
    pixels, unit = graded.crack.length, max(map(_unit, stretches), default=1)
    error = math.sqrt(2) * max(LENGTH_ERROR * pixels, TIP_ERROR * unit)
    longer = Amount(absent_share * pixels, error)
    in_millimetres = None
    if graded.surface:
        in_millimetres = longer.scaled(graded.surface.length / pixels, scale_error)
    return Finding(
        present, absent_share, Growth(longer, in_millimetres), widest, marks, looks_wider
    )


def of_later(finding: Finding, was_listed: bool) -> tuple[str, list[str]]:
    """The change of a crack of the later visit, and remarks."""
    seen, remarks = finding.present + finding.absent, []
    if not (finding.longer or finding.wider or finding.present >= ENOUGH_SEEN):
        return NOT_SEEN, ["the earlier photographs do not show this place well enough"]
    if seen < 0.8:
        remarks.append(f"{100 * (1 - seen):.0f} % of it was not seen before")
    if finding.longer and finding.present < MOSTLY_NEW * seen and not was_listed:
        return NEW, remarks
    if not was_listed:
        remarks.append("the earlier photograph shows it, but that survey does not list it")
    if finding.wider:
        return WIDER, ["it is longer too"] * bool(finding.longer) + remarks
    if finding.wider.pixels is None:
        remarks.append("its width could not be compared")
    if finding.absent and not finding.longer:
        remarks.append("a short part was not there before, but is within the error of its length")
    if finding.looks_wider:
        remarks.append("a short part looks wider; check it, as the angle or light may be the cause")
    return LONGER if finding.longer else UNCHANGED, remarks


def of_earlier(finding: Finding) -> tuple[str, list[str]]:
    """The change of a crack that only the earlier survey lists, and remarks."""
    if finding.present >= ENOUGH_SEEN:
        remark = "the later photograph shows it, but that survey does not list it; trace it there"
        return WIDER if finding.wider else UNCHANGED, [f"{remark} to check its length"]
    if finding.absent >= ENOUGH_SEEN:
        return NOT_FOUND, ["the later photograph shows the place without it"]
    return NOT_SEEN, ["the later photographs do not show this place well enough"]


def by_measurements(
    now: Graded, then: Graded, photos: tuple[Assessment, Assessment]
) -> tuple[Growth, Growth] | None:
    """How much longer and wider `now` is by the two surveys' own figures; None without scales."""
    first, second = (photo.scale for photo in photos)
    if not (first and second):
        return None
    errors = (
        graded.length * (LENGTH_ERROR + scale.errors_at(graded.crack.points).max())
        for graded, scale in ((now, first), (then, second))
    )
    longer = Growth(None, Amount(now.length - then.length, float(math.hypot(*errors))))
    if now.width is None or now.low is None or then.width is None or then.high is None:
        return longer, Growth()
    error = math.hypot(now.width - now.low, then.high - then.width)
    return longer, Growth(None, Amount(now.width - then.width, error))
