"""Inspecting many photographs."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..detection.detector import Detector
from ..errors import CrackError, UnreadableImage
from ..execution.cache import Cache
from ..execution.jobs import Source
from ..execution.runner import CACHED, RunOptions, compute_each
from ..imaging.reading import Skipped, content_hash
from ..imaging.sources import read_bytes
from ..measuring.cracks import Crack, Line
from ..measuring.jobs import FindingsJob, TraceJob
from ..progress import Progress, Step, silent
from .assessment import Assessment, Criteria, Photograph, assess
from .review import Review

Reviews = Mapping[str, Mapping[str, Any]]
"""From the hash of a photograph's content to its review's literal."""


@dataclass(frozen=True)
class Inspection:
    detector: Detector
    criteria: Criteria
    photographs: Sequence[Photograph]
    assessed: dict[int, Assessment] = field(default_factory=dict)  # by place in `photographs`
    skipped: list[Skipped] = field(default_factory=list)


def photographs_in(root: Path, names: Sequence[str]) -> list[Photograph]:
    """Each one's element is its sub-folder."""
    return [Photograph(name, str(root / name), name.rpartition("/")[0]) for name in names]


def _measured(drawn: list[list[Line]], source: Source) -> list[Crack]:
    return [source.result(TraceJob(lines), silent) for lines in drawn]


def drawn_for(lost: list[list[Line]], measured: Sequence[Crack]) -> list[Crack]:
    """Those of `lost` that have been measured, in its order."""
    cracks = {repr(crack.drawn_as): crack for crack in measured}
    return [cracks[repr(lines)] for lines in lost if repr(lines) in cracks]


def unchanged_content(photograph: Photograph, digest: str) -> bytes:
    try:
        content = read_bytes(photograph.path)
    except UnreadableImage as error:
        raise CrackError(f"{photograph.path} can no longer be read: {error}.") from error
    if content_hash(content) != digest:
        raise CrackError(f"{photograph.path} has changed since it was inspected. Inspect it again.")
    return content


def inspect(
    detector: Detector,
    photographs: Sequence[Photograph],
    criteria: Criteria | None = None,
    reviews: Reviews | None = None,
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
    each: Callable[[Assessment], None] | None = None,
) -> Inspection:
    """`each` is shown every assessment as it is made, with the result that holds its mask."""
    inspection = Inspection(detector, criteria or Criteria(), photographs)
    paths = [photograph.path for photograph in photographs]
    for found in compute_each(paths, FindingsJob(detector), "Inspecting", progress, run_options):
        if isinstance(found, Skipped):
            inspection.skipped.append(found)
            continue
        digest, findings = found.source.hash, found.value
        review = Review(**(reviews or {}).get(digest, {}))
        drawn = _measured(review.lost(findings), found.source)
        assessment = inspection.assessed[found.index] = assess(
            photographs[found.index], digest, findings, review, drawn, inspection.criteria
        )
        if each:
            each(assessment)
    return inspection


def reassessed(
    old: Inspection,
    photographs: Sequence[Photograph],
    criteria: Criteria,
    reviews: Reviews,
    progress: Progress = silent,
) -> Inspection:
    """After a change of scales, limits or reviews. No network runs."""
    assessed = dict(old.assessed)
    for index, was in old.assessed.items():
        photograph, said = photographs[index], reviews.get(was.hash, {})
        if (photograph, criteria, said) == (was.photograph, old.criteria, was.review.literal()):
            continue
        progress(Step(index / len(photographs), "Assessing"))
        review, drawn = Review(**said), list(was.drawn)
        lost = review.lost(was.findings)
        if new := [lines for lines in lost if lines not in [crack.drawn_as for crack in drawn]]:
            with closing(Cache()) as cache:
                drawn += _measured(new, Source(unchanged_content(photograph, was.hash), [cache]))
        drawn = drawn_for(lost, drawn)
        assessed[index] = assess(photograph, was.hash, was.findings, review, drawn, criteria)
    return replace(old, criteria=criteria, photographs=photographs, assessed=assessed)
