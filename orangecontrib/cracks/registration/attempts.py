"""Matching many pairs of photographs, side by side and only once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..execution.runner import RunOptions, open_stores
from ..execution.threads import in_threads
from ..imaging.reading import content_hash
from ..progress import Progress
from .candidates import SEARCHING
from .matching import Attempt, Matcher
from .overlaps import Overlap
from .sketches import Sketch

VERSION = 2  # raise it when matching changes
Pair = tuple[int, int]


@dataclass(frozen=True)
class _Stored:
    share: float | None = None  # None if nothing suggested an overlap
    points: np.ndarray | None = None

    @classmethod
    def of(cls, attempt: Attempt | None) -> "_Stored":
        if attempt is None or (overlap := attempt.overlap) is None:
            return cls(attempt.share if attempt else None)
        return cls(attempt.share, np.array([overlap.here, overlap.there]))

    def attempt(self, pair: Pair) -> Attempt:
        points = self.points
        overlap = None if points is None else Overlap(*pair, points[0], points[1])
        return Attempt(overlap, self.share or 0)


def attempts_for(
    sketches: Mapping[int, Sketch],
    pairs: Sequence[Pair],
    progress: Progress,
    run_options: RunOptions,
) -> dict[Pair, Attempt]:
    """The attempts on those pairs that looked as if they overlap."""
    hashes = {n: content_hash(s.preview.jpeg + s.points.tobytes()) for n, s in sketches.items()}
    matcher = Matcher(sketches)
    keys = {(a, b): f"overlap {VERSION} {hashes[a]} {hashes[b]}" for a, b in pairs}
    with open_stores(run_options) as stores:
        known = {p: old for p in pairs for s in stores if (old := s.get(keys[p], _Stored))}
        rest = [pair for pair in pairs if pair not in known]
        new = in_threads(lambda pair: _Stored.of(matcher(*pair)), rest, SEARCHING, progress)
        for pair, stored in zip(rest, new, strict=True):
            known[pair] = stored
            for store in stores:
                store.put(keys[pair], stored)
    return {pair: known[pair].attempt(pair) for pair in pairs if known[pair].share is not None}
