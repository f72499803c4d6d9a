"""Several people's surveys of one job as one survey."""

import json
from collections.abc import Mapping
from dataclasses import astuple, replace
from functools import reduce
from itertools import count
from posixpath import splitext
from typing import NamedTuple

from ..imaging.reading import Skipped, content_hash
from ..progress import Progress, silent
from .assessment import Assessment, Photograph
from .document import Heading, Survey
from .inspection import reassessed
from .review import Literals, Review
from .review_merging import cautious_scale, disputed, joined_texts, merge_literals


class Disagreement(NamedTuple):
    image: str  # the photograph's name; empty if it concerns the whole survey
    text: str


class Merged(NamedTuple):
    survey: Survey
    disagreements: list[Disagreement]


def _preference(photo: Assessment) -> tuple[bool, int, bool]:
    """Findings that someone has reviewed go first, and then those with more crack."""
    found = photo.findings
    length = sum(crack.length for crack in (*found.cracks, *found.possible))
    return photo.review.reviewed, round(length), found.flagged


class _Merger:
    """Gathers the photographs of one survey after another."""

    def __init__(self) -> None:
        self.photographs: list[Photograph] = []
        self.assessed: dict[int, Assessment] = {}
        self.missing: dict[int, str] = {}
        self.reviews: Literals = {}
        self.notes: list[Disagreement] = []
        self._names: set[str] = set()

    def append(self, photograph: Photograph) -> int:
        """Its place. Two cameras may give one name to different pictures."""
        stem, suffix = splitext(photograph.name)
        others = (f"{stem} ({number}){suffix}" for number in count(2))
        while photograph.name in self._names:
            photograph = replace(photograph, name=next(others))
        self._names.add(photograph.name)
        self.photographs.append(photograph)
        return len(self.photographs) - 1

    def add(self, survey: Survey) -> None:
        known: dict[str, dict[str, int]] = {}  # copies of one picture differ by name
        for place, photo in self.assessed.items():
            known.setdefault(photo.hash, {})[self.photographs[place].name] = place
        for index, photo in survey.assessed.items():
            review = merge_literals(self.reviews.get(photo.hash, {}), photo.review.literal())
            self.reviews[photo.hash] = review
            if places := known.get(photo.hash):
                place = places.get(photo.photograph.name, min(places.values()))
                self._combine(place, photo, is_there=index not in survey.missing)
            else:
                self.assessed[place := self.append(photo.photograph)] = photo
                if index in survey.missing:
                    self.missing[place] = survey.missing[index]

    def _combine(self, place: int, photo: Assessment, is_there: bool) -> None:
        first, second, earlier = self.photographs[place], photo.photograph, self.assessed[place]
        if first.element and second.element not in ("", first.element):
            text = f"its element is '{first.element}' in one survey, '{second.element}' in another"
            self.notes.append(Disagreement(first.name, text))
        scale, about_scale = cautious_scale(first.scale, second.scale)
        if not (review := Review(**self.reviews[photo.hash])).scale:  # which would go first
            self.reviews[photo.hash] = disputed(review, about_scale).literal()
        first = replace(first, element=first.element or second.element, scale=scale)
        file_hash = earlier.file_hash
        if is_there and place in self.missing:
            del self.missing[place]
            first, file_hash = replace(first, path=second.path), photo.file_hash
        self.photographs[place] = first
        self.assessed[place] = replace(
            max(earlier, photo, key=_preference),
            photograph=first,
            file_hash=file_hash,
            drawn=[*earlier.drawn, *photo.drawn],
        )


def merge(*surveys: Survey, progress: Progress = silent) -> Merged:
    """One survey with every photograph and review of these, and a list of the disagreements.

    Photographs are matched by their pixels. The first survey gives the limits.
    """
    merger, first = _Merger(), surveys[0]
    for survey in surveys:
        merger.add(survey)
        if (standard := survey.criteria.standard) != first.criteria.standard:
            titles = (
                f"{each.title} ({', '.join(f'{limit:.3g}' for limit in each.limits)} mm)"
                for each in (first.criteria.standard, standard)
            )
            merger.notes.append(Disagreement("", "the limits are {}, and not {}".format(*titles)))
    skipped, names = [], {p.photograph.name for s in surveys for p in s.assessed.values()}
    for survey in surveys:
        for item in survey.skipped:  # unless another survey could read it
            if (photograph := survey.photographs[item.index]).name not in names:
                names.add(photograph.name)
                skipped.append(Skipped(merger.append(photograph), item.path, item.reason))
    fields = zip(*(astuple(survey.heading) for survey in surveys), strict=True)
    detectors = tuple(dict.fromkeys(record for s in surveys for record in s.detectors))
    whole = Survey(
        detectors,
        first.criteria,
        merger.photographs,
        # Without a review here, each is numbered and measured afresh under its merged one.
        {place: replace(photo, review=Review()) for place, photo in merger.assessed.items()},
        skipped,
        Heading(*(reduce(joined_texts, texts) for texts in fields)),
        merger.missing,
    )
    whole = reassessed(whole, whole.photographs, whole.criteria, merger.reviews, progress)
    return Merged(whole, merger.notes + disagreements_in(whole))


def disagreements_in(survey: Survey) -> list[Disagreement]:
    """The disagreements between reviews that nobody has settled yet."""
    return [
        Disagreement(photo.photograph.name, text)
        for photo in survey.assessed.values()
        for text in photo.review.disagreements
    ]


def _fingerprint(literal: Mapping[str, object]) -> str:
    return content_hash(json.dumps(literal, sort_keys=True).encode()) if literal else ""


def taking_in(
    survey: Survey, own: Literals, taken: Mapping[str, str]
) -> tuple[Literals, dict[str, str]]:
    """A workflow's `own` reviews with the survey's added, and the new value of `taken`.

    `taken` has a fingerprint of each review that was taken in before. It tells which side has
    changed a review since then; if both have, the two are merged.
    """
    own, taken = dict(own), dict(taken)
    given: Literals = {}
    for photo in survey.assessed.values():
        given[photo.hash] = merge_literals(given.get(photo.hash, {}), photo.review.literal())
    for key, theirs in given.items():
        ours, before = own.get(key, {}), taken.get(key, "")
        if (now := _fingerprint(theirs)) != before:
            own[key] = theirs if _fingerprint(ours) == before else merge_literals(ours, theirs)
            taken[key] = now
    return {key: literal for key, literal in own.items() if literal}, taken
