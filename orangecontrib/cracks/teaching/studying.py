"""Reading as many lessons as a minute allows, and keeping what teaching needs of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..detection.detector import Detector
from ..detection.seen import was_trained_on
from ..errors import UnreadableImage
from ..imaging.reading import Skipped, content_hash, decode_surface
from ..progress import Progress, Step, part
from .excerpts import Attempt, Examiner, Excerpt
from .lessons import IGNORED, Lesson
from .patches import Patch, patches_of

# Work is counted in pixels that a detector is tried on.
MOST_WORK = 24e6
READING_WORK = 0.07  # for each pixel of a photograph
FIXED_WORK = 0.2e6  # for each photograph
EXCERPTS_PIXELS, LEAST_EXCERPT, MOST_EXCERPT = 15e6, 2e6, 3e6  # all together, and each
FEWEST = 5  # lessons that are read whatever their size
MOST_LISTED = 400  # lessons whose files are opened
PATCHES, LEAST_PATCHES = 600, 8  # all together, and for each lesson
STUDYING = "Studying the photographs"


@dataclass(frozen=True, eq=False)
class Studied:
    """What is kept of one lesson."""

    name: str
    hash: str  # of its file
    is_known: bool  # the first detector was trained on it
    excerpt: Excerpt
    attempt: Attempt  # the first detector's
    patches: list[Patch]

    @property
    def is_cracked(self) -> bool:
        return len(self.excerpt.centres) > 0


class Student:
    """Studies lessons with the detector `start`. Those that it cannot use go to `skipped`."""

    def __init__(self, lessons: Sequence[Lesson], start: Detector, rng: Generator) -> None:
        self._lessons, self._start, self._rng = lessons, start, rng
        self._examiner, self._work = Examiner(start), 0.0
        self.skipped: list[Skipped] = []

    def _skip(self, index: int, error: UnreadableImage) -> None:
        self.skipped.append(Skipped(index, self._lessons[index].path, str(error)))

    def _in_order(self, progress: Progress) -> Iterator[tuple[int, str, bool]]:
        """Each different photograph's index and hash, and whether it is known. Those come last."""
        lessons, hashes, known = self._lessons, set(), []
        by_name = sorted(range(len(lessons)), key=lambda index: lessons[index].name)
        shuffled = self._rng.permutation(by_name).tolist()
        for index in sorted(shuffled, key=lambda index: -lessons[index].priority)[:MOST_LISTED]:
            progress(Step(0, STUDYING))
            path = lessons[index].path
            try:
                digest = content_hash(lessons[index].read(path))
            except UnreadableImage as error:
                self._skip(index, error)
                continue
            if digest not in hashes:
                hashes.add(digest)
                if was_trained_on(self._start, [path], [digest])[0]:
                    known.append((index, digest, True))
                else:
                    yield index, digest, False
        yield from known

    def _study(self, lesson: Lesson, progress: Progress) -> tuple[Excerpt, Attempt, list[Patch]]:
        pixels, missing, _ = decode_surface(lesson.read(lesson.path))
        progress(Step(0.1, STUDYING))
        outline = lesson.outline((len(pixels), pixels.shape[1]))
        if missing is not None:
            outline.labels[missing] = IGNORED
        count = len(self._lessons)
        most = np.clip(EXCERPTS_PIXELS / count, LEAST_EXCERPT, MOST_EXCERPT)
        excerpt = Excerpt.of(pixels, outline, most)
        attempt = self._examiner(excerpt, part(progress, 0.2, 0.9))
        work = excerpt.labels.size + READING_WORK * outline.labels.size + FIXED_WORK
        self._work += work
        expected = np.clip(MOST_WORK / work, min(FEWEST, count), count)  # lessons, if all are alike
        wanted = max(round(PATCHES / expected), LEAST_PATCHES)
        patches = patches_of(pixels, outline, excerpt, attempt, wanted, self._rng)
        return excerpt, attempt, list(patches)

    def study(self, progress: Progress) -> list[Studied]:
        """The lessons that fit in `MOST_WORK`: new ones first, then by priority, then by chance."""
        studied: list[Studied] = []
        count = len(self._lessons)

        def report(step: Step) -> None:
            spent = min(self._work / MOST_WORK, len(studied) / FEWEST)
            progress(Step(max((len(studied) + step.fraction) / count, spent), STUDYING))

        for index, digest, is_known in self._in_order(report):
            lesson = self._lessons[index]
            try:
                parts = self._study(lesson, report)
            except UnreadableImage as error:
                self._skip(index, error)
                continue
            studied.append(Studied(lesson.name, digest, is_known, *parts))
            if self._work >= MOST_WORK and len(studied) >= FEWEST:
                break
        self.skipped.sort(key=lambda item: item.index)
        return studied
