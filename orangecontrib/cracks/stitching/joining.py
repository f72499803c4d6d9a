"""Joining each element's overlapping photographs, and saying why the others stay apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, pairwise

import numpy as np

from ..execution.runner import CACHED, RunOptions
from ..imaging.homographies import frame_of, reaches_horizon, zooms
from ..progress import Progress, part, silent
from ..registration.attempts import attempts_for
from ..registration.candidates import check_count, likely_pairs
from ..registration.matching import Matcher
from ..registration.overlaps import Overlap, inside
from ..registration.placing import View, groups_of, laid_out
from ..registration.sketches import Sketch, SketchJob
from ..survey.assessment import Assessment
from ..survey.document import Survey
from ..survey.inspection import reassessed
from ..survey.mosaics import Mosaic, Photos
from ..survey.pictures import results_for
from ..survey.whole_cracks import partners
from .rejections import with_shared_rejections
from .ties import Tie, Ties, ties_between

MOST_MISFIT = 0.015  # of a photograph's diagonal, between an overlap and the whole layout
MOST_SLANT = 5  # the size of a photograph's largest pixel on the plane, over its smallest
MOST_REPAIRS = 40  # of one element's layout
LEAST_TELLING, LEAST_AGREEING = 400, 0.1  # pixels of crack in an overlap, and the share in both

ALONE = "it is its element's only photograph"
NO_OVERLAP = "no other photograph of its element was found to overlap it"
NOT_FLAT = "it overlaps {}, but too little of that lies on one flat surface"
OTHER_GRAIN = "it resembles {}, but the grain of the surface differs"
OTHER_CRACKS = "it resembles {}, but their cracks differ"
NO_FIT = "its overlap with {} does not fit one plane with the other overlaps"
TOO_SLANTED = "it is too slanted, or shows the surface's horizon"
BY_USER = "it was set apart from {}"


def _cracks_differ(overlap: Overlap, photos: Photos) -> bool:
    """Whether both show cracks in the overlap, but other ones, as two casts of one mould do."""
    for way in (overlap, overlap.reverse):
        cracks = [graded.crack for graded in photos[way.first].cracks]
        found = photos[way.second].findings
        within = (c.stations["step"] @ inside(way.across(c.points), found.shape) for c in cracks)
        meetings = partners(cracks, [*found.cracks, *found.possible], way)
        shared = (cracks[number].stations["step"] @ along for number, _, along in meetings)
        if (length := sum(within)) < LEAST_TELLING or sum(shared) > LEAST_AGREEING * length:
            return False
    return True


def _view_of(photo: Assessment) -> View:
    scale = photo.own_scale
    upright = scale.matrix if scale and not scale.is_uniform else None
    return View(photo.findings.shape, upright, photo.findings.capture.focal_px)


def _slant(placement: np.ndarray, shape: tuple[int, int]) -> float:
    sizes = zooms(placement, frame_of(shape))
    return np.inf if reaches_horizon(placement, shape) else float(sizes.max() / sizes.min())


class _Element:
    """Joins the photographs of one element. `reasons` gets what kept any two apart."""

    def __init__(self, photos: Photos, sketches: Mapping[int, Sketch], ties: Ties) -> None:
        self._photos, self._sketches, self._ties = photos, sketches, ties
        self.reasons = dict.fromkeys(sketches, NO_OVERLAP)

    def _refuse(self, reason: str, *pair: int) -> None:
        for one, other in (pair, pair[::-1]):
            self.reasons[one] = reason.format(self._photos[other].photograph.name)

    def _overlaps(self, progress: Progress, run_options: RunOptions) -> Iterator[Overlap]:
        keys, matcher = list(self._sketches), Matcher(self._sketches)
        likely = likely_pairs(self._sketches, keys, keys, part(progress, 0, 0.15))
        pairs = sorted({*likely, *pairwise(keys)} - self._ties.settled)
        tried = attempts_for(self._sketches, pairs, part(progress, 0.15, 1), run_options).items()
        for pair, attempt in sorted(tried, key=lambda item: item[1].share):  # the best reason last
            if attempt.overlap is None or not attempt.is_flat:
                self._refuse(NOT_FLAT if attempt.is_alike else OTHER_GRAIN, *pair)
            elif _cracks_differ(attempt.overlap, self._photos):
                self._refuse(OTHER_CRACKS, *pair)
            else:
                yield attempt.overlap
        for pair in self._ties.refused:
            self._refuse(BY_USER, *pair)
        yield from map(matcher.refined, self._ties.overlaps)

    def _unfit(self, mosaic: Mosaic) -> list[Overlap]:
        """The overlaps to do without, if the layout shows that they are not all of one plane."""
        shapes = {index: self._photos[index].findings.shape for index in mosaic.placements}
        misfits = {
            each: min(mosaic.misfit(w) / np.hypot(*shapes[w.second]) for w in (each, each.reverse))
            for each in mosaic.overlaps
            if not each.by_hand
        }
        if misfits and not misfits[worst := max(misfits, key=misfits.__getitem__)] < MOST_MISFIT:
            self._refuse(NO_FIT, worst.first, worst.second)
            return [worst]
        slants = {n: _slant(mosaic.placements[n], shape) for n, shape in shapes.items()}
        if slants[steepest := max(slants, key=slants.__getitem__)] < MOST_SLANT:
            return []
        unfit = [each for each in mosaic.overlaps if steepest in (each.first, each.second)]
        for each in unfit:
            self._refuse(NO_FIT, each.first, each.second)
        self.reasons[steepest] = TOO_SLANTED
        return unfit

    def mosaics(self, progress: Progress, run_options: RunOptions) -> Iterator[Mosaic]:
        waiting, repairs = (
            groups_of(list(self._overlaps(part(progress, 0, 0.95), run_options))),
            count(),
        )
        while waiting:
            overlaps = waiting.pop()
            keys = sorted({key for each in overlaps for key in (each.first, each.second)})
            views = {key: _view_of(self._photos[key]) for key in keys}
            mosaic = Mosaic("", laid_out(views, overlaps, part(progress, 0.95, 0.95)), overlaps)
            if not (unfit := self._unfit(mosaic)):
                yield mosaic
            elif next(repairs) < MOST_REPAIRS:
                waiting += groups_of([each for each in overlaps if each not in unfit])
            else:
                for each in overlaps:
                    self._refuse(NO_FIT, each.first, each.second)


def _named(element: str, mosaics: Sequence[Mosaic]) -> list[Mosaic]:
    ordered = sorted(mosaics, key=lambda mosaic: min(mosaic.placements))
    if element and len(ordered) == 1:
        return [replace(ordered[0], name=element)]
    return [replace(m, name=f"{element or 'mosaic'} {n}") for n, m in enumerate(ordered, 1)]


def _ties_in(survey: Survey) -> list[Tie]:
    """The overlaps that someone gave by hand when the survey was last joined."""
    photos = survey.assessed
    return [
        Tie(first=photos[o.first].hash, second=photos[o.second].hash, points=points.tolist())
        for o in (each for mosaic in survey.mosaics for each in mosaic.overlaps if each.by_hand)
        for points in [np.hstack([o.here, o.there])]
    ]


def mosaic(
    survey: Survey,
    ties: Sequence[Tie] = (),
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
) -> Survey:
    """The survey with each element's overlapping photographs joined. No network runs.

    Its `cracks` then gives each crack once, and `apart` says why a photograph is in no mosaic.
    """
    elements: dict[str, dict[int, Assessment]] = {}
    for index, photo in sorted(survey.assessed.items()):
        elements.setdefault(photo.photograph.element, {})[index] = photo
    check_count(max(map(len, elements.values()), default=0), "One element")
    reasons: dict[int, str] = {}
    mosaics, done, ties = [], 0, [*_ties_in(survey), *ties]
    for element, photos in elements.items():
        within = part(
            progress, *np.divide((done, done := done + len(photos)), len(survey.assessed))
        )
        if len(photos) == 1:
            reasons |= dict.fromkeys(photos, ALONE)
            continue
        reading = part(within, 0, 0.6)
        sketches, faults = results_for(survey, list(photos), SketchJob(), reading, run_options)
        readable = {index: photos[index] for index in sketches}
        joiner = _Element(photos, sketches, ties_between(ties, readable, readable))
        mosaics += _named(element, list(joiner.mosaics(part(within, 0.6, 1), run_options)))
        reasons |= joiner.reasons | faults
    placed = {index for each in mosaics for index in each.placements}
    apart = {index: why for index, why in sorted(reasons.items()) if index not in placed}
    reviews = survey.reviews
    for each in mosaics:
        reviews |= with_shared_rejections(each, survey.assessed)
    joined = replace(survey, mosaics=tuple(mosaics), apart=apart)
    given = survey.photographs, survey.criteria, reviews
    return reassessed(joined, *given, part(progress, 1, 1), run_options)
