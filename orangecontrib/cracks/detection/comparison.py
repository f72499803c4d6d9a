"""What training gives: a new detector, beside the one that it started from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..imaging.reading import Skipped
from .detector import Detector


class Figure(NamedTuple):
    """One measure of both detectors: a count, or a share from 0 to 1."""

    before: float
    after: float

    def texts(self) -> tuple[str, ...]:
        """Both values as they are shown."""
        return tuple(str(value) if isinstance(value, int) else f"{value:.3f}" for value in self)


@dataclass(frozen=True)
class Comparison:
    """Two detectors on images that were held back from training."""

    start: Detector
    held_back: str  # those images, such as "2 photographs"
    figures: Mapping[str, Figure]  # by title
    fault: str = ""  # how the new detector is worse, as a clause; empty if it is not

    @property
    def title(self) -> str:
        return f"On {self.held_back}, held back from training"

    def summary(self) -> str:
        """A line for each figure, and one that says on which images."""
        lines = [f"{title}: {before} before, {after} now." for title, before, after in self.rows()]
        return "\n".join([*lines, f"{self.title}."])

    def rows(self) -> list[Sequence[str]]:
        """For each figure its title, and its value before and after."""
        return [(title, *figure.texts()) for title, figure in self.figures.items()]


@dataclass(frozen=True)
class Trained:
    """A new detector, and the files that training could not use.

    There is no `comparison` if training started from no detector.
    """

    new: Detector
    skipped: list[Skipped]
    comparison: Comparison | None = None
    keep_worse: bool = False

    @property
    def is_refused(self) -> bool:
        """Whether the new detector is worse, and so is not handed on."""
        return bool(self.comparison and self.comparison.fault) and not self.keep_worse

    @property
    def detector(self) -> Detector:
        """The detector to use: the new one, or the one that it started from if that is better."""
        if self.comparison and self.is_refused:
            return replace(self.comparison.start, labels=self.new.labels)
        return self.new

    @property
    def warning(self) -> str:
        """A few sentences for the user if the new detector is worse, and otherwise nothing."""
        if not (self.comparison and self.comparison.fault):
            return ""
        kept = f"'{self.comparison.start.name}' is kept" if self.is_refused else "It is used anyway"
        return (
            f"The new model may be worse. On the held-back images, {self.comparison.fault}. {kept}."
        )
