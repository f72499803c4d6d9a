"""Making a survey from photographs, and bringing it up to date with reviews, scales and limits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..detection.detector import Detector
from ..errors import UnreadableImage
from ..execution.jobs import Source
from ..execution.runner import CACHED, RunOptions, compute_each, open_stores
from ..imaging.reading import Skipped
from ..measuring.cracks import Crack, Line
from ..measuring.jobs import FindingsJob, TraceJob
from ..progress import Progress, Step, part, silent
from .assessment import Assessment, Criteria, Photograph
from .document import DetectorRecord, Survey
from .locating import content_of
from .mosaics import with_borrowed_scales
from .numbering import numbered
from .outlines import unmeasured
from .review import Literals, Review
from .review_merging import merge_literals


def photographs_in(root: Path, names: Sequence[str]) -> list[Photograph]:
    """The photographs with these paths below `root`. Each one's element is its sub-folder."""
    return [Photograph(name, str(root / name), name.rpartition("/")[0]) for name in names]


def drawn_for(lost: list[list[Line]], measured: Sequence[Crack]) -> list[Crack]:
    """The cracks in `measured` that were drawn as one of `lost`, in the order of `lost`."""
    cracks = {repr(crack.drawn_as): crack for crack in measured}
    return [cracks[key] for key in dict.fromkeys(map(repr, lost)) if key in cracks]


def inspect(
    detector: Detector,
    photographs: Sequence[Photograph],
    criteria: Criteria | None = None,
    reviews: Literals | None = None,
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
    on_measured: Callable[[int, Assessment], None] | None = None,
) -> Survey:
    """The survey of these photographs, with any `reviews` applied to them.

    `on_measured` is given each photograph's place and its unreviewed result, as soon as it has one.
    """
    criteria, assessed, skipped = criteria or Criteria(), {}, []
    paths = [photograph.path for photograph in photographs]
    for found in compute_each(paths, FindingsJob(detector), "Inspecting", progress, run_options):
        if isinstance(found, Skipped):
            skipped.append(found)
            continue
        findings, _ = numbered(found.value, [], [])
        assessed[found.index] = Assessment(
            photographs[found.index], found.source.hash, findings, Review(), [], criteria
        )
        if on_measured:
            on_measured(found.index, assessed[found.index])
    survey = Survey((DetectorRecord.of(detector),), criteria, photographs, assessed, skipped)
    if not reviews:
        return survey
    reviews = rekeyed(reviews, pixel_hashes(survey))
    return reassessed(survey, photographs, criteria, reviews, part(progress, 1, 1), run_options)


def pixel_hashes(survey: Survey) -> dict[str, str]:
    """From the hash of each photograph's file to the hash of its pixels."""
    return {photo.file_hash: photo.hash for photo in survey.assessed.values()}


def rekeyed(reviews: Literals, new_keys: Mapping[str, str]) -> Literals:
    """The reviews under new keys. Workflows up to version 0.5 key them by the file's hash."""
    moved: Literals = {}
    for old, literal in reviews.items():
        key = new_keys.get(old, old)
        moved[key] = merge_literals(moved.get(key, {}), literal)  # two files may hold one picture
    return moved


def _with_review(
    photo: Assessment, review: Review, measure: Callable[[list[list[Line]]], list[Crack]]
) -> Assessment:
    lost, drawn = review.lost(photo.findings), list(photo.drawn)
    if new := [lines for lines in lost if lines not in [crack.drawn_as for crack in drawn]]:
        drawn += measure(new)
    drawn = drawn_for(lost, drawn)
    findings, drawn = numbered(photo.findings, drawn, review.defects, review.self_numbered)
    return replace(photo, findings=findings, review=review, drawn=drawn)


def reassessed(
    survey: Survey,
    photographs: Sequence[Photograph],
    criteria: Criteria,
    reviews: Literals,
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
) -> Survey:
    """The survey with other scales and elements, limits or reviews. No network runs.

    A photograph is read only to measure a new trace. If it is missing, that trace has no width.
    """
    assessed, missing = {}, dict(survey.missing)

    def measure(index: int, drawn: list[list[Line]]) -> list[Crack]:
        try:
            source = Source(content_of(survey, index), stores)
        except UnreadableImage as error:
            missing[index] = str(error)
            return list(map(unmeasured, drawn))
        return [source.result(TraceJob(lines), silent) for lines in drawn]

    with open_stores(run_options) as stores:
        for index, photo in survey.assessed.items():
            if (literal := reviews.get(photo.hash, {})) != photo.review.literal():
                progress(Step(index / len(photographs), "Applying reviews"))
                photo = _with_review(photo, Review(**literal), partial(measure, index))
            if (photographs[index], criteria) != (photo.photograph, photo.criteria):
                photo = replace(photo, photograph=photographs[index], criteria=criteria)
            assessed[index] = photo
    assessed = with_borrowed_scales(assessed, survey.mosaics)
    return replace(
        survey, criteria=criteria, photographs=photographs, assessed=assessed, missing=missing
    )
