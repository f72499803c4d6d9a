"""Two surveys of one structure, compared crack by crack."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..execution.runner import CACHED, RunOptions
from ..progress import Progress, part, silent
from ..registration.overlaps import Overlap
from ..stitching.ties import Tie
from ..survey.document import Survey
from .counterparts import Counterparts, Match, Row, counterparts, renumbered
from .evidence import Stretch, evidence_for
from .judging import (
    CHANGES,
    LONGER,
    NEW,
    NOT_FOUND,
    NOT_SEEN,
    UNCHANGED,
    WIDER,
    Growth,
    by_measurements,
    finding_of,
    of_earlier,
    of_later,
)
from .pairing import overlaps_between

GROWN = (WIDER, NEW, LONGER)


@dataclass(frozen=True, eq=False)
class Change:
    """One crack. It has a row in the later survey, in the earlier one, or in both."""

    later: Row | None
    earlier: Row | None
    change: str  # one of `judging.CHANGES`
    remarks: Sequence[str]
    longer: Growth
    wider: Growth
    stretch: Stretch  # the one to show: in a later photograph, if it has a later row
    grown: np.ndarray  # which of that one's stations have grown

    @property
    def row(self) -> Row:
        """Its later row, or else its earlier one."""
        row = self.later or self.earlier
        assert row is not None
        return row


@dataclass(frozen=True, eq=False)
class Changes:
    earlier: Survey
    later: Survey  # with the earlier one's numbers
    overlaps: Sequence[Overlap]  # from later photographs to earlier ones
    cracks: Sequence[Change]  # the most pressing first

    def counts(self) -> dict[str, int]:
        """The number of cracks with each change."""
        counts = Counter(each.change for each in self.cracks)
        return {change: counts[change] for change in CHANGES}

    @property
    def is_reversed(self) -> bool:
        """Whether the cameras' clocks put every "earlier" photograph after every "later" one."""
        olds, news = (
            [time for photo in survey.assessed.values() if (time := photo.findings.capture.time)]
            for survey in (self.earlier, self.later)
        )
        return bool(olds and news) and min(olds) > max(news)

    def unpaired(self) -> tuple[list[str], list[str]]:
        """The names of the earlier, then the later photographs that the other visit lacks."""
        olds, news = ({getattr(o, end) for o in self.overlaps} for end in ("second", "first"))
        return (
            [p.name for n, p in enumerate(self.earlier.photographs) if n not in olds],
            [p.name for n, p in enumerate(self.later.photographs) if n not in news],
        )


def _change(
    survey: Survey, row: Row, stretches: Sequence[Stretch], found: Counterparts | None
) -> Change:
    """A later crack's change if `found` is given, and otherwise an earlier one's."""
    photos = [survey.assessed[stretch.photo] for stretch in stretches]
    finding = finding_of(row.graded, stretches, photos, found is not None)
    shown = max(
        range(len(stretches)),
        key=lambda n: (finding.marks[n].sum(), np.count_nonzero(stretches[n].look["state"])),
    )
    name, remarks = of_later(finding, bool(found.earlier)) if found else of_earlier(finding)
    is_compared = name != NOT_SEEN
    return Change(
        row if found else None,
        next(iter(found.earlier), None) if found else row,
        name,
        remarks,
        finding.longer if found and is_compared else Growth(),
        finding.wider if is_compared and name != NEW else Growth(),
        stretches[shown],
        finding.marks[shown] & (name not in (NOT_SEEN, NOT_FOUND)),
    )


def _corrected(change: Change, is_in_place: bool, later: Survey, earlier: Survey) -> Change:
    """The change under the user's match. `is_in_place` if the photographs agree with that match."""
    now, then = change.later, change.earlier
    assert now is not None
    if is_in_place and change.change != NOT_SEEN and then:
        return replace(change, remarks=[*change.remarks, "matched by the user"])
    whole = np.ones_like(change.grown)
    change = replace(change, longer=Growth(), wider=Growth(), grown=~whole)
    if then is None:
        return replace(change, change=NEW, remarks=["marked as new by the user"], grown=whole)
    photos = later.assessed[now.photo], earlier.assessed[then.photo]
    if (growth := by_measurements(now.graded, then.graded, photos)) is None:
        return replace(change, change=NOT_SEEN, remarks=["matched by the user; a scale is lacking"])
    longer, wider = growth
    name = WIDER if wider else LONGER if longer else UNCHANGED
    remarks = ["matched by the user, and compared by the two surveys' figures"]
    return replace(change, change=name, remarks=remarks, longer=longer, wider=wider)


def compare(
    earlier: Survey,
    later: Survey,
    ties: Sequence[Tie] = (),
    matches: Sequence[Match] = (),
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
) -> Changes:
    """Each crack's change, and the later survey with the earlier one's numbers. No network runs.

    A crack has grown only if the earlier photograph shows its place without it, or narrower.
    """
    overlaps = overlaps_between(later, earlier, ties, part(progress, 0, 0.5), run_options)
    later = renumbered(later, earlier, overlaps, counterparts(later, earlier, overlaps, matches))
    found = counterparts(later, earlier, overlaps, matches)
    in_place = counterparts(later, earlier, overlaps, ()) if matches else found
    matched = {row for each in found.values() for row in each.earlier}
    left = [row for n, _, graded in earlier.cracks() if (row := Row(n, graded)) not in matched]
    new, old = evidence_for((later, list(found)), (earlier, left), overlaps, part(progress, 0.5, 1))
    changes = [_change(earlier, row, old[row.graded], None) for row in left]
    for row, each in found.items():
        change = _change(later, row, new[row.graded], each)
        if each.by_hand:
            change = _corrected(change, change.earlier in in_place[row].earlier, later, earlier)
        names = [
            f"{earlier.photographs[n].name} #{graded.number}" for n, graded in each.earlier[1:]
        ]
        remarks = [f"it takes in {', '.join(names)}"] if names else []
        changes.append(replace(change, remarks=[*change.remarks, *remarks]))

    def order(change: Change) -> tuple[float, ...]:
        return -CHANGES.index(change.change), *change.row.graded.urgency

    return Changes(earlier, later, overlaps, sorted(changes, key=order, reverse=True))
