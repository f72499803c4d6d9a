"""For each crack of one visit, all that the other visit's photographs show of it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..errors import UnreadableImage
from ..execution.threads import in_threads
from ..imaging.reading import decode
from ..measuring.cracks import Crack
from ..measuring.jobs import grey_of
from ..progress import Progress
from ..registration.overlaps import Overlap, inside
from ..survey.document import Survey
from ..survey.grading import Graded
from ..survey.locating import content_of
from ..survey.whole_cracks import sightings_of
from .looking import combined, look_along, unseen

KEPT = 3  # grey photographs of each visit in memory


class Stretch(NamedTuple):
    """The part of a crack that is counted in one photograph."""

    photo: int
    crack: Crack
    look: np.ndarray  # see `looking.LOOK`
    way: Overlap | None  # to the other visit's photograph that shows most of it


class _Visit:
    def __init__(self, survey: Survey, wanted: Sequence[tuple[int, Graded]]) -> None:
        self.survey = survey
        self.grey = lru_cache(KEPT)(lambda index: grey_of(decode(content_of(survey, index))))
        self.cracks: dict[int, list[Crack]] = {}
        self.looks: dict[Crack, list[tuple[Overlap, np.ndarray]]] = {}
        self._sightings = {graded: sightings_of(index, graded) for index, graded in wanted}
        for seen in (seen for each in self._sightings.values() for seen in each):
            if len(seen.counted.stations):
                self.cracks.setdefault(seen.photo, []).append(seen.counted)
                self.looks[seen.counted] = []

    def look(self, other: "_Visit", way: Overlap) -> list[tuple[Crack, np.ndarray]]:
        photo = other.survey.assessed[way.second]
        known = [graded.crack for graded in (*photo.cracks, *photo.hidden)]
        return [
            (crack, look_along(crack, self.grey(way.first), other.grey(way.second), way, known))
            for crack in self.cracks.get(way.first, ())
            if inside(way.across(crack.points), photo.findings.shape).any()
        ]

    def _stretch(self, index: int, crack: Crack) -> Stretch:
        look, looks = unseen(len(crack.stations)), self.looks[crack]
        for _, each in looks:
            look = combined(look, each)
        best = max(looks, key=lambda pair: np.count_nonzero(pair[1]["state"]), default=None)
        return Stretch(index, crack, look, best[0] if best else None)

    def stretches(self) -> dict[Graded, list[Stretch]]:
        return {
            graded: [self._stretch(s.photo, s.counted) for s in seen if s.counted in self.looks]
            for graded, seen in self._sightings.items()
        }


def evidence_for(
    later: tuple[Survey, Sequence[tuple[int, Graded]]],
    earlier: tuple[Survey, Sequence[tuple[int, Graded]]],
    overlaps: Sequence[Overlap],
    progress: Progress,
) -> tuple[dict[Graded, list[Stretch]], dict[Graded, list[Stretch]]]:
    """The stretches of the listed cracks of each survey, as the other survey shows them."""
    new, old = _Visit(*later), _Visit(*earlier)

    def look(way: Overlap) -> tuple[list[tuple[Crack, np.ndarray]], ...]:
        with suppress(UnreadableImage):  # its places then count as not seen
            return new.look(old, way), old.look(new, way.reverse)
        return [], []

    looked = in_threads(look, overlaps, "Looking at each crack in both visits", progress)
    for overlap, both in zip(overlaps, looked, strict=True):
        for visit, way, pairs in zip((new, old), (overlap, overlap.reverse), both, strict=True):
            for crack, each in pairs:
                visit.looks[crack].append((way, each))
    return new.stretches(), old.stretches()
