"""How well scores and a threshold agree with labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..imaging.labels import CRACKED, SOUND
from ..wording import counted
from .detector import Detector
from .intervals import Estimate, area_under_roc, difference, rate
from .scoring import Scores
from .seen import has_seen, was_trained_on

AUC, YOUDEN, FALSE_ALARMS = "AUC", "Youden's J", "False alarms"
FEWEST_TO_JUDGE = 30  # of a class; with fewer, a rate near 80 % is unsure by over 14 points


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else float("nan")


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix with cracked as the positive class.

    Its figures are shares, not percentages, and are NaN where the denominator is zero.
    """

    tp: int
    fp: int
    fn: int
    tn: int

    @classmethod
    def of(cls, cracked: np.ndarray, called: np.ndarray) -> "Confusion":
        """Count from two boolean arrays: the labels (`cracked`) and the predictions (`called`)."""
        tn, fp, fn, tp = np.bincount(2 * cracked.astype(int) + called, minlength=4).tolist()
        return cls(tp, fp, fn, tn)

    @property
    def accuracy(self) -> float:
        return _ratio(self.tp + self.tn, self.tp + self.fp + self.fn + self.tn)

    @property
    def precision(self) -> float:
        """The share of the images called cracked that are cracked."""
        return _ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        """The share of the cracked images that are called cracked."""
        return _ratio(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        return _ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    @property
    def false_alarm_rate(self) -> float:
        """The share of the uncracked images that are called cracked."""
        return _ratio(self.fp, self.fp + self.tn)

    @property
    def youden(self) -> float:
        """Youden's J: recall minus the false alarm rate, from -1 to 1."""
        return self.recall - self.false_alarm_rate

    def expected(self, images: int, crack_share: float) -> tuple[Estimate, Estimate]:
        """The expected numbers of cracked images found and of false alarms, among `images` images.

        `crack_share` is the share of those images (0 to 1) that are cracked.
        """
        cracks, rates = images * crack_share, self.estimates()
        return rates["Recall"].times(cracks), rates[FALSE_ALARMS].times(images - cracks)

    def figures(self) -> dict[str, float]:
        """Accuracy, precision, recall and F1 by name, each from 0 to 1."""
        return {
            "Accuracy": self.accuracy,
            "Precision": self.precision,
            "Recall": self.recall,
            "F1": self.f1,
        }

    def estimates(self) -> dict[str, Estimate]:
        """The figures, the false alarm rate and Youden's J, each with its interval."""
        recall, alarms = rate(self.tp, self.tp + self.fn), rate(self.fp, self.fp + self.tn)
        # F1 is not a binomial rate, but it equals 2x / (1 + x) for this one.
        overlap = rate(self.tp, self.tp + self.fp + self.fn)
        return {
            "Accuracy": rate(self.tp + self.tn, self.tp + self.fp + self.fn + self.tn),
            "Precision": rate(self.tp, self.tp + self.fp),
            "Recall": recall,
            "F1": Estimate(self.f1, *(2 * end / (1 + end) for end in overlap[1:])),
            FALSE_ALARMS: alarms,
            YOUDEN: difference(recall, alarms),
        }


@dataclass(frozen=True)
class LabelledScores:
    """The scores and labels of the readable, labelled images that a detector has not seen.

    `rows` are their indices among all the images. `seen` counts those left out for being seen.
    """

    rows: np.ndarray
    scores: np.ndarray
    cracked: np.ndarray
    seen: int

    @classmethod
    def of(cls, scores: Scores, truth: np.ndarray, seen: np.ndarray) -> "LabelledScores":
        """Select the images to count. `seen` is a boolean for each image."""
        usable = scores.readable & ~np.isnan(truth)
        rows = np.flatnonzero(usable & ~seen)
        return cls(rows, scores.values[rows], truth[rows] == 1, int((usable & seen).sum()))

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.cracked.sum() < len(self.cracked)

    @cached_property
    def auc_estimate(self) -> Estimate:
        return area_under_roc(self.scores[self.cracked], self.scores[~self.cracked])

    @property
    def auc(self) -> float:
        """The area under the ROC curve: 1 is perfect, 0.5 is guessing."""
        return self.auc_estimate.value

    def confusion(self, threshold: float) -> Confusion:
        """The counts of right and wrong calls at this threshold."""
        return Confusion.of(self.cracked, self.scores > threshold)

    def figures(self, threshold: float) -> dict[str, float]:
        """AUC, and the accuracy, precision, recall and F1 at this threshold, by name."""
        return {AUC: self.auc, **self.confusion(threshold).figures()}

    def estimates(self, threshold: float) -> dict[str, Estimate]:
        """AUC and the confusion matrix's figures, by name, with their confidence intervals."""
        return {AUC: self.auc_estimate, **self.confusion(threshold).estimates()}


def describe_shortage(cracked: np.ndarray) -> str | None:
    """Advice on how many images to add if a class has too few to judge by, or else None.

    `cracked` is a boolean for each image that the figures count.
    """
    counts = {CRACKED: int(cracked.sum()), SOUND: int((~cracked).sum())}
    short = {kind: count for kind, count in counts.items() if count < FEWEST_TO_JUDGE}
    if not short or not len(cracked):
        return None
    have = " and ".join(counted(count, f"{kind} image") for kind, count in short.items())
    add = " and ".join(
        counted(FEWEST_TO_JUDGE - count, f"{kind} image") for kind, count in short.items()
    )
    return (
        f"Add {add} or more, from other photographs. "
        f"The figures rest on {have}, and {FEWEST_TO_JUDGE} of each kind are the least to judge by."
    )


def describe_seen(count: int, used: int, detector: Detector) -> str:
    """A message that `count` images were left out as seen, while `used` others were counted."""
    text = f"{count} of {counted(count + used, 'image')} left out. The detector has seen them."
    if not detector.source_photographs:
        return text
    return (
        f"{text} The built-in network was trained on much of SDNET2018. Training and clustering "
        "with their default settings choose another network for it, and count every image."
    )


def evidence_for_testing(detector: Detector, scores: Scores, truth: np.ndarray) -> LabelledScores:
    """The labelled scores of the images that the detector was neither trained nor calibrated on."""
    return LabelledScores.of(scores, truth, has_seen(detector, scores.paths, scores.hashes))


def evidence_for_calibrating(
    detector: Detector, scores: Scores, truth: np.ndarray
) -> LabelledScores:
    """The labelled scores of the images that the detector was not trained on."""
    return LabelledScores.of(scores, truth, was_trained_on(detector, scores.paths, scores.hashes))
