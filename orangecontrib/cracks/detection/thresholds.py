"""Choosing the score above which an image is called cracked."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..errors import CrackError
from ..wording import counted
from .detector import Detector
from .metrics import LabelledScores
from .scoring import Scores

SMALLEST = 1e-12  # the colour scale and the probability need a threshold above zero
RuleName = Literal["youden", "f1", "false-alarms", "misses", "manual"]


@dataclass(frozen=True)
class Rule:
    """How to choose a threshold.

    `value` is the largest allowed share (0 to 1) for "false-alarms" and "misses", and the threshold
    itself for "manual". The other rules ignore it.
    """

    name: RuleName = "youden"
    value: float = 0.05

    def __str__(self) -> str:
        return {
            "youden": "largest Youden index",
            "f1": "best F1",
            "false-alarms": f"false alarms at most {self.value:.1%}",
            "misses": f"misses at most {self.value:.1%}",
            "manual": "set by hand",
        }[self.name]


@dataclass(frozen=True)
class Curve:
    """The ROC curve as counts: at each threshold, the cracked and the uncracked images above it.

    The thresholds run from high to low, with one between each pair of neighbouring scores.
    """

    thresholds: np.ndarray
    found: np.ndarray
    false_alarms: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, cracked: np.ndarray) -> "Curve":
        """The curve of these scores, whose images are cracked where `cracked` is true."""
        levels = np.unique(scores)[::-1]
        between = (levels[1:] + levels[:-1]) / 2
        thresholds = np.maximum(np.r_[levels[0] * 1.1, between, levels[-1] / 2], SMALLEST)

        def above(some: np.ndarray) -> np.ndarray:
            return np.asarray(len(some) - np.sort(some).searchsorted(thresholds, side="right"))

        return cls(thresholds, above(scores[cracked]), above(scores[~cracked]))


def choose_threshold(scores: np.ndarray, cracked: np.ndarray, rule: Rule) -> float:
    """The threshold that best meets `rule`, given the scores and a boolean label for each.

    It lies midway between two neighbouring scores. Of equally good thresholds the lowest is taken,
    which misses the fewest cracks.
    """
    if rule.name == "manual":
        if not 0 <= rule.value < np.inf:
            raise CrackError("A threshold is a number of zero or more.")
        return max(rule.value, SMALLEST)
    cracks, sound = int(cracked.sum()), int((~cracked).sum())
    if not sound and rule.name != "misses":
        raise CrackError(
            "Calibrating needs uncracked images that the model has not been trained on."
        )
    if not cracks and rule.name != "false-alarms":
        raise CrackError(
            "This rule needs cracked images that the model has not been trained on. "
            "Add a few, or cap the false alarms, which needs uncracked images only."
        )
    curve = Curve.of(scores, cracked)
    found, alarms = curve.found, curve.false_alarms
    if rule.name == "youden":
        merit = found * sound - alarms * cracks  # whole numbers, so that ties are exact
    elif rule.name == "f1":
        merit = found / (found + alarms + cracks)
    elif rule.name == "false-alarms":
        # Within the cap, find the most cracks and then raise the fewest false alarms.
        # With no cracked images, take the lowest threshold that the cap allows.
        gain = found * (sound + 1) - alarms if cracks else alarms
        merit = np.where(alarms <= rule.value * sound + 1e-9, gain, -np.inf)
    else:
        gain = found - alarms * (cracks + 1) if sound else -found
        merit = np.where(cracks - found <= rule.value * cracks + 1e-9, gain, -np.inf)
    return float(curve.thresholds[np.flatnonzero(merit == merit.max())[-1]])


def calibrate(
    detector: Detector, scores: Scores, labelled: LabelledScores, rule: Rule | None = None
) -> Detector:
    """A copy of the detector with its threshold chosen on `labelled`, by default by Youden's J.

    `labelled` must have been selected from `scores`. The copy records those images as seen.
    """
    rule = rule or Rule()
    threshold = choose_threshold(labelled.scores, labelled.cracked, rule)
    rows = labelled.rows
    return replace(
        detector,
        threshold=threshold,
        threshold_rule=f"{rule}, on {counted(len(rows), 'image')}",
        threshold_cells=int(np.median(scores.cells[rows]))
        if len(rows)
        else detector.threshold_cells,
        calibrated_on=detector.calibrated_on | {scores.hashes[row] for row in rows},
    )
