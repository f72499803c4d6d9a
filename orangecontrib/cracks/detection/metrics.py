"""How well scores and a threshold agree with labels."""

from dataclasses import dataclass

import numpy as np

from ..wording import counted
from .detector import Detector
from .scoring import Scores


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else float("nan")


@dataclass(frozen=True)
class Confusion:
    """Counts with cracked as the positive class. A figure with nothing to count is NaN."""

    tp: int
    fp: int
    fn: int
    tn: int

    @classmethod
    def of(cls, cracked: np.ndarray, called: np.ndarray) -> "Confusion":
        tn, fp, fn, tp = np.bincount(2 * cracked.astype(int) + called, minlength=4).tolist()
        return cls(tp, fp, fn, tn)

    @property
    def accuracy(self) -> float:
        return _ratio(self.tp + self.tn, self.tp + self.fp + self.fn + self.tn)

    @property
    def precision(self) -> float:
        return _ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return _ratio(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        return _ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    @property
    def false_alarm_rate(self) -> float:
        return _ratio(self.fp, self.fp + self.tn)

    def expected(self, images: int, crack_share: float) -> tuple[float, float]:
        """The cracks found and the false alarms in a survey where cracks have that share."""
        cracks = images * crack_share
        return cracks * self.recall, (images - cracks) * self.false_alarm_rate

    def most_false_alarms(self, images: int, crack_share: float) -> float:
        """The 95 % upper bound: seeing none among a few sound images promises little."""
        from scipy.special import betaincinv

        rate = betaincinv(self.fp + 1, self.tn, 0.95) if self.tn else 1.0
        return float(images * (1 - crack_share) * rate)

    def figures(self) -> dict[str, float]:
        return {
            "Accuracy": self.accuracy,
            "Precision": self.precision,
            "Recall": self.recall,
            "F1": self.f1,
        }


@dataclass(frozen=True)
class Evidence:
    """The labelled, readable images that a detector has not seen, and how many it has."""

    rows: np.ndarray
    scores: np.ndarray
    cracked: np.ndarray
    seen: int

    @classmethod
    def of(cls, scores: Scores, truth: np.ndarray, seen: np.ndarray) -> "Evidence":
        usable = scores.readable & ~np.isnan(truth)
        rows = np.flatnonzero(usable & ~seen)
        return cls(rows, scores.values[rows], truth[rows] == 1, int((usable & seen).sum()))

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.cracked.sum() < len(self.cracked)

    @property
    def auc(self) -> float:
        from sklearn.metrics import roc_auc_score

        return float(roc_auc_score(self.cracked, self.scores)) if self.has_both_classes else np.nan

    def confusion(self, threshold: float) -> Confusion:
        return Confusion.of(self.cracked, self.scores > threshold)

    def figures(self, threshold: float) -> dict[str, float]:
        return {"AUC": self.auc, **self.confusion(threshold).figures()}


def describe_seen(count: int, detector: Detector) -> str:
    why = " The built-in network was trained on much of SDNET2018." if detector.photographs else ""
    return f"The figures leave out {counted(count, 'image')} that the detector has seen.{why}"


def evidence_for_testing(detector: Detector, scores: Scores, truth: np.ndarray) -> Evidence:
    return Evidence.of(scores, truth, detector.has_seen(scores.paths, scores.hashes))


def evidence_for_calibrating(detector: Detector, scores: Scores, truth: np.ndarray) -> Evidence:
    return Evidence.of(scores, truth, detector.was_trained_on(scores.paths, scores.hashes))
