"""Holding back some lessons, and comparing the taught detector with the first one on them."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..detection.comparison import Comparison, Figure
from ..detection.detector import Detector
from ..errors import CrackError
from ..progress import Progress, Step, part, worded
from ..wording import counted
from .excerpts import Attempt, Examiner
from .studying import Studied

HELD_BACK_SHARE = 0.3
MOST_LOST = 0.05  # of the cracks' length; no saving of false alarms is worth more
# By the number of held-back photographs, the share by which 1 - F1 must fall. A small gain on one
# photograph often goes with a loss on the others.
LEAST_GAINS = {1: 0.3, 2: 0.1}
CHECKING = "Checking on held-back photographs"


def _evenly(studied: Iterable[Studied], count: int) -> list[Studied]:
    """Typical ones, spread from the easiest to the hardest, and none known if that can be had."""
    ranked = sorted(studied, key=lambda each: each.attempt.counts.errors)
    ranked = [each for each in ranked if not each.is_known] or ranked
    count = min(count, len(ranked))
    return [ranked[int((number + 0.5) * len(ranked) / count)] for number in range(count)]


def held_back_of(studied: Sequence[Studied]) -> list[Studied]:
    """The lessons to check on. At least one has a crack, and at least one other is left."""
    cracked = [each for each in studied if each.is_cracked]
    if not cracked:
        raise CrackError(
            "None of these photographs has an outlined crack. Add one that has: without it, "
            "nothing would show that the new model still finds cracks."
        )
    count = max(int(HELD_BACK_SHARE * len(studied)), 1)
    chosen = _evenly(cracked, max(round(count * len(cracked) / len(studied)), 1))
    return chosen + _evenly((each for each in studied if not each.is_cracked), count - len(chosen))


def line_figures(attempts: Iterable[Attempt]) -> tuple[float, float, float]:
    """Line F1, precision and recall of all the attempts together, each from 0 to 1."""
    right, found, met, outlined = np.sum([each.counts for each in attempts], 0).tolist()
    precision, recall = right / max(found, 1), met / max(outlined, 1)
    return 2 * precision * recall / (precision + recall or 1), precision, recall


def compare(
    start: Detector, new: Detector, held_back: Sequence[Studied], progress: Progress
) -> Comparison:
    """Both detectors' figures. The new one must lose no cracks, and must have the better F1."""
    examiner, before, after = Examiner(new), [each.attempt for each in held_back], []
    for number, each in enumerate(held_back):
        within = part(progress, number / len(held_back), (number + 1) / len(held_back))
        within(Step(0, CHECKING))
        after.append(examiner(each.excerpt, worded(within, CHECKING)))
    f1, precision, recall = map(Figure, line_figures(before), line_figures(after))
    cleared = Figure(*(sum(each.is_cleared for each in side) for side in (before, after)))
    fault, least_gain = "", LEAST_GAINS.get(len(held_back))
    if any(now.is_cleared and not then.is_cleared for then, now in zip(before, after, strict=True)):
        fault = "it overlooks a cracked photograph that the first model noticed"
    elif round(f1.after, 3) < round(f1.before, 3):
        fault = "its line F1 fell from {} to {}".format(*f1.texts())
    elif recall.after < recall.before - MOST_LOST:
        fault = "the share of the cracks that it finds fell from {} to {}".format(*recall.texts())
    elif least_gain and 1 - f1.after > (1 - f1.before) * (1 - least_gain):
        fault = "its line F1 rose only from {} to {}, which may be chance".format(*f1.texts())
    figures = {
        "Line F1": f1,
        "Cracks found, by length": recall,
        "Found lines that are cracks": precision,
        "Cracked photographs overlooked": cleared,
    }
    return Comparison(start, counted(len(held_back), "photograph"), figures, fault)
