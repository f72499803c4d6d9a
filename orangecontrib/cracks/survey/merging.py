"""Several people's surveys of one job as one survey."""

from dataclasses import astuple, replace
from functools import reduce
from itertools import count
from posixpath import splitext
from typing import NamedTuple

from ..imaging.reading import Skipped
from ..progress import Progress, silent
from .assessment import Assessment, Photograph
from .document import Heading, Survey
from .inspection import reassessed
from .numbering import number_of
from .review import Literals, Review
from .review_merging import cautious_scale, joined_texts, merge_reviews, who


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
        pixels = {photo.file_hash: photo.hash for photo in self.assessed.values()}
        free: dict[str, dict[str, int]] = {}  # a picture's copies, by their names
        for place, photo in self.assessed.items():
            free.setdefault(photo.hash, {})[self.photographs[place].name] = place
        names = {photograph.name for photograph in survey.photographs}
        for index, photo in survey.assessed.items():
            # Another computer may decode the very same file to slightly other pixels.
            if (key := pixels.get(photo.file_hash, photo.hash)) != photo.hash:
                photo = replace(photo, findings=replace(photo.findings, pixel_hash=key))
            copies, name = free.get(key, {}), photo.photograph.name
            if name not in copies:  # it may have been renamed
                name = next((other for other in copies if other not in names), name)
            if name in copies:
                self._combine(copies.pop(name), photo, is_there=index not in survey.missing)
                continue
            self._add_review(photo, Review(**self.reviews.get(key, {})), photo.review)
            self.assessed[place := self.append(photo.photograph)] = photo
            if index in survey.missing:
                self.missing[place] = survey.missing[index]

    def _add_review(self, photo: Assessment, first: Review, second: Review) -> None:
        merged = merge_reviews(first, second)
        self.reviews[photo.hash] = merged.literal()
        numbers = {repr(anchor["points"]): anchor["number"] for anchor in merged.defects}
        traces = {crack.number for crack in photo.drawn}
        own = {number_of(lines, second.defects) for lines in second.self_numbered}
        for anchor in (anchor for anchor in second.defects if anchor["number"] in traces | own):
            if (old := anchor["number"]) != (new := numbers.get(repr(anchor["points"]), old)):
                what, deed = ("crack", "traced") if old in traces else ("defect", "added")
                text = f"{what} {old}, {deed} by {who(second, 'a reviewer')}, is now {what} {new}"
                self.notes.append(Disagreement(photo.photograph.name, text))

    def _combine(self, place: int, photo: Assessment, is_there: bool) -> None:
        first, second, earlier = self.photographs[place], photo.photograph, self.assessed[place]
        if first.element and second.element not in ("", first.element):
            text = f"its element is '{first.element}' in one survey, '{second.element}' in another"
            self.notes.append(Disagreement(first.name, text))
        ours, theirs = Review(**self.reviews[photo.hash]), photo.review
        one, other = ours.scale_input or first.scale, theirs.scale_input or second.scale
        # With one scale for the job, a reviewer's own scale is a correction and no disagreement.
        if one and other and first.scale != second.scale and cautious_scale(one, other)[1]:
            ours, theirs = (
                replace(ours, scale=one.literal()),
                replace(theirs, scale=other.literal()),
            )
        self._add_review(photo, ours, theirs)
        scale = cautious_scale(first.scale, second.scale)[0]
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
    criteria = first.criteria
    if len({survey.criteria.shortest for survey in surveys}) > 1:
        criteria = replace(criteria, shortest=None)
        merger.notes.append(
            Disagreement("", "the surveys hide different lengths, so none is hidden")
        )
    if any(survey.mosaics for survey in surveys):
        merger.notes.append(Disagreement("", "mosaics are not merged, so make them again"))
    read = {photo.photograph.path for survey in surveys for photo in survey.assessed.values()}
    unread = {
        (survey.photographs[item.index].name, item.reason): survey.photographs[item.index]
        for survey in surveys
        for item in survey.skipped
        if item.path not in read
    }
    skipped = [Skipped(merger.append(p), p.path, reason) for (_, reason), p in unread.items()]
    fields = zip(*(astuple(survey.heading) for survey in surveys), strict=True)
    detectors = tuple(dict.fromkeys(record for s in surveys for record in s.detectors))
    whole = Survey(
        detectors,
        criteria,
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
