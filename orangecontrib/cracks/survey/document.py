"""A survey: all that is known about one job's photographs, as one value."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from itertools import chain

from ..detection.detector import Detector
from ..imaging.reading import Skipped
from ..progress import Progress, Step
from .assessment import Assessment, Criteria, Photograph
from .grading import Graded
from .mosaics import Mosaic
from .other_defects import OtherDefect
from .review import Literals
from .verdicts import OTHER_DEFECT, VERDICT_TEXTS
from .whole_cracks import whole_cracks


@dataclass(frozen=True)
class Heading:
    """The report's fields."""

    structure: str = ""
    inspector: str = ""
    date: str = ""


@dataclass(frozen=True)
class DetectorRecord:
    """Which detector made the findings. A survey does not hold the detector itself."""

    name: str
    identity: str  # the hash of its weights
    threshold: float
    threshold_rule: str
    version: str  # of the add-on

    @classmethod
    def of(cls, detector: Detector) -> "DetectorRecord":
        threshold = detector.threshold, detector.threshold_rule
        return cls(detector.name, detector.map_identity, *threshold, version("Orange3-Cracks"))


@dataclass(frozen=True, eq=False)
class Survey:
    """Photographs with their findings, scales and reviews. A change makes a new survey.

    Each photograph is either in `assessed` or, if it could not be read, in `skipped`.
    """

    detectors: tuple[DetectorRecord, ...]  # several only after a merge
    criteria: Criteria
    photographs: Sequence[Photograph]
    assessed: Mapping[int, Assessment]  # by place in `photographs`
    skipped: Sequence[Skipped] = ()
    heading: Heading = Heading()
    # Why an assessed photograph cannot be shown now, by its place. Its findings still count.
    missing: Mapping[int, str] = field(default_factory=dict)
    mosaics: Sequence[Mosaic] = ()
    apart: Mapping[int, str] = field(default_factory=dict)  # why one is in no mosaic, once tried

    def __repr__(self) -> str:
        return f"<Survey of {len(self.photographs)} photographs: {self.heading.structure!r}>"

    @property
    def reviews(self) -> Literals:
        """The reviews that are not empty."""
        literals = ((photo.hash, photo.review.literal()) for photo in self.assessed.values())
        return {key: literal for key, literal in literals if literal}

    def graded_by(self, criteria: Criteria) -> "Survey":
        """The same survey under other limits, or in another unit."""
        assessed = {n: replace(photo, criteria=criteria) for n, photo in self.assessed.items()}
        return replace(self, criteria=criteria, assessed=assessed)

    def grade_all(self, progress: Progress) -> None:
        """Works out every photograph's results now, with progress, and not when first asked for."""
        for number, photo in enumerate(self.assessed.values()):
            progress(Step(number / len(self.assessed), "Grading the cracks"))
            _ = photo.verdict

    def missing_texts(self) -> list[str]:
        """For each missing photograph, its name and the reason."""
        return [f"{self.photographs[n].name}: {why}" for n, why in sorted(self.missing.items())]

    @cached_property
    def whole_cracks(self) -> dict[Mosaic, list[tuple[int, Graded]]]:
        """Each mosaic's cracks, the worst first, each with the place of its photograph."""
        return {mosaic: whole_cracks(mosaic, self.assessed) for mosaic in self.mosaics}

    def cracks(self) -> Iterator[tuple[int, Assessment, Graded]]:
        """Every crack, with its photograph's place and assessment.

        One that several photographs of a mosaic show comes once, with the one that gives its width.
        """
        joined: dict[int, list[Graded]] = {n: [] for each in self.mosaics for n in each.placements}
        for index, graded in chain(*self.whole_cracks.values()):
            joined[index].append(graded)
        for index, photo in self.assessed.items():
            yield from ((index, photo, graded) for graded in joined.get(index, photo.cracks))

    def other_defects(self) -> Iterator[tuple[int, Assessment, OtherDefect]]:
        """Every defect that is no crack, with its photograph's place and assessment."""
        for index, photo in self.assessed.items():
            yield from ((index, photo, defect) for defect in photo.other_defects)

    def verdict_counts(self) -> dict[str, int]:
        """The number of photographs by each verdict's text, the most urgent first.

        "other defect" is left out if it is nobody's verdict, as only a review gives it.
        """
        counts = Counter(photo.verdict for photo in self.assessed.values())
        verdicts = (name for name in VERDICT_TEXTS if name != OTHER_DEFECT or counts[name])
        return {VERDICT_TEXTS[name]: counts[name] for name in verdicts}
