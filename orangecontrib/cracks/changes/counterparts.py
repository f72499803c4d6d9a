"""Which later crack is which earlier one, and carrying the numbers over."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple, TypedDict

from ..registration.overlaps import Overlap
from ..survey.assessment import Assessment
from ..survey.document import Survey
from ..survey.grading import Graded
from ..survey.inspection import reassessed
from ..survey.numbering import Anchor, best_match, spread, with_anchors_for
from ..survey.whole_cracks import partners, sightings_of


class Row(NamedTuple):
    """A crack as `Survey.cracks` lists it."""

    photo: int
    graded: Graded


class Spot(TypedDict):
    """A crack, by its photograph's pixel hash and a few of its points (x, y)."""

    photograph: str
    points: list[list[int]]


class Match(TypedDict):
    """The user's word on which earlier crack a later one is. Workflows store these fields."""

    later: Spot
    earlier: Spot | None


class Counterparts(NamedTuple):
    earlier: list[Row]  # the one that shares most of its length comes first
    by_hand: bool = False


def spot_of(photo: Assessment, graded: Graded) -> Spot:
    """How a `Match` knows a crack that is listed under this photograph."""
    return Spot(
        photograph=photo.hash, points=spread(sightings_of(0, graded)[0].graded.crack.points)
    )


class _Rows:
    """Leads from a crack in one photograph to its row."""

    def __init__(self, survey: Survey) -> None:
        self.every = [Row(index, graded) for index, _, graded in survey.cracks()]
        self.of = {seen.graded.crack: row for row in self.every for seen in sightings_of(*row)}
        self.cracks = {n: [g.crack for g in photo.cracks] for n, photo in survey.assessed.items()}
        self._places = {photo.hash: index for index, photo in survey.assessed.items()}

    def at(self, spot: Spot) -> Row | None:
        cracks = self.cracks.get(self._places.get(spot["photograph"], -1), [])
        return self.of[crack] if (crack := best_match(cracks, spot["points"])) else None


def counterparts(
    later: Survey, earlier: Survey, overlaps: Sequence[Overlap], matches: Sequence[Match]
) -> dict[Row, Counterparts]:
    """For each later crack, the earlier ones that it runs along."""
    new, old = _Rows(later), _Rows(earlier)
    shared: dict[Row, dict[Row, float]] = {row: defaultdict(float) for row in new.every}
    for way in overlaps:
        ours, theirs = new.cracks[way.first], old.cracks[way.second]
        for one, other, along in partners(ours, theirs, way):
            shared[new.of[ours[one]]][old.of[theirs[other]]] += ours[one].stations["step"] @ along
    found = {
        row: Counterparts(sorted(lengths, key=lengths.__getitem__, reverse=True))
        for row, lengths in shared.items()
    }
    for match in matches:
        now, then = new.at(match["later"]), old.at(match["earlier"]) if match["earlier"] else None
        if now and (then or not match["earlier"]):
            found[now] = Counterparts([then] if then else [], by_hand=True)
    return found


def _anchors(photo: Assessment, wanted: dict[int, int], unused: Iterator[int]) -> list[Anchor]:
    """Its anchors with the `wanted` numbers. The others keep their order, after all of those."""
    lines = [*photo.findings.cracks, *photo.findings.possible, *photo.drawn]
    anchors = sorted(with_anchors_for(lines, [], photo.review.defects), key=lambda a: a["number"])
    return [
        Anchor(number=wanted.get(anchor["number"]) or next(unused), points=anchor["points"])
        for anchor in anchors
    ]


def renumbered(
    later: Survey, earlier: Survey, overlaps: Sequence[Overlap], found: dict[Row, Counterparts]
) -> Survey:
    """The later survey, in which each crack has its earlier number. A new one gets an unused one.

    If two cracks of one photograph would have one number, the longer gets it.
    """
    wanted: dict[int, dict[int, int]] = defaultdict(dict)
    for row in sorted(found, key=lambda row: (not found[row].by_hand, -row.graded.length)):
        for before in found[row].earlier[:1]:
            for seen in sightings_of(*row):
                if before.graded.number not in wanted[seen.photo].values():
                    wanted[seen.photo][seen.graded.number] = before.graded.number
    highest = Counter({index: max(numbers.values()) for index, numbers in wanted.items()})
    for way in overlaps:
        before_it = earlier.assessed[way.second]
        taken = (defect.number for defect in (*before_it.defects, *before_it.hidden))
        highest[way.first] = max([highest[way.first], *taken])
    reviews = later.reviews
    for index, most in highest.items():
        photo = later.assessed[index]
        anchors = _anchors(photo, wanted[index], count(most + 1))
        reviews[photo.hash] = replace(photo.review, defects=anchors).literal()
    return reassessed(later, later.photographs, later.criteria, reviews)
