"""Score columns that carry their detector, and evaluation results."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, Variable
from Orange.data.util import SharedComputeValue
from Orange.evaluation import Results

from ..detection.detector import Detector
from ..detection.metrics import LabelledScores, evidence_for_testing
from ..detection.scoring import Scores, score
from ..imaging.labels import Meanings, UnclearLabels
from ..progress import Progress
from . import labelling, locations, tables

SCORE, PREDICTION = "crack score", "prediction"


@dataclass(frozen=True)
class Scorer:
    detector: Detector

    def __call__(self, data: Table) -> np.ndarray:
        return score(self.detector, locations.image_paths(data)).values


class ScoreColumn(SharedComputeValue):
    InheritEq = True

    def compute(self, _data: Table, scores: np.ndarray) -> np.ndarray:
        return scores


def _called_cracked(detector: Detector | None, scores: np.ndarray) -> np.ndarray:
    """1 above the threshold and 0 below it; NaN without a score or a detector."""
    return np.where(np.isnan(scores), np.nan, detector.is_cracked(scores) if detector else np.nan)


class PredictionColumn(SharedComputeValue):
    InheritEq = True

    def compute(self, _data: Table, scores: np.ndarray) -> np.ndarray:
        return labelling.class_codes(_called_cracked(self.compute_shared.detector, scores))


def _columns(domain: Domain, kinds: type | tuple[type, ...]) -> list[Variable]:
    return [v for v in (*domain.variables, *domain.metas) if isinstance(v.compute_value, kinds)]


def score_variable(domain: Domain) -> ContinuousVariable | None:
    """The column of a detector's scores, if there is one."""
    return next(iter(_columns(domain, ScoreColumn)), None)


def prediction_variable(domain: Domain) -> DiscreteVariable | None:
    """The column of a detector's predictions, if there is one."""
    return next(iter(_columns(domain, PredictionColumn)), None)


def detector_of(data: Table) -> Detector | None:
    """The detector that scored this table, if one did."""
    variable = score_variable(data.domain)
    return variable.compute_value.compute_shared.detector if variable else None


def scored_table(
    data: Table, detector: Detector | None, scores: np.ndarray, cracked: np.ndarray | None = None
) -> Table:
    """`data` with this detector's score and prediction in place of any earlier ones.

    `cracked` overrules the prediction; NaN leaves it unknown. A saved survey has no detector, so
    its columns cannot be computed for other images.
    """
    scorer = detector and Scorer(detector)
    predict = scorer and PredictionColumn(scorer)
    if cracked is None:
        cracked = _called_cracked(detector, scores)
    columns = {
        ContinuousVariable(SCORE, compute_value=scorer and ScoreColumn(scorer)): scores,
        DiscreteVariable(PREDICTION, labelling.CLASSES, predict): labelling.class_codes(cracked),
    }
    earlier = _columns(data.domain, (ScoreColumn, PredictionColumn))
    return tables.with_metas(data, columns, [v for v in earlier if v not in data.domain.class_vars])


def evaluation_results(
    data: Table, cracked: np.ndarray, probabilities: dict[str, np.ndarray]
) -> Results:
    """For Confusion Matrix and ROC Analysis, from each method's probability of a crack."""
    data = labelling.with_truth(data, cracked)
    of_crack = np.array(list(probabilities.values()))
    results = Results(
        data,
        nmethods=len(of_crack),
        row_indices=np.arange(len(data)),
        folds=(Ellipsis,),
        actual=data.Y,
        predicted=labelling.class_codes(of_crack > 0.5),
        probabilities=np.stack([of_crack, 1 - of_crack], axis=2),
        failed=[False] * len(of_crack),
    )
    results.learner_names = list(probabilities)
    return results


@dataclass(frozen=True)
class Detection:
    """A detector applied to a table. `unclear` says why the labels could not be used."""

    detector: Detector
    table: Table
    paths: list[str]
    scores: Scores
    truth: np.ndarray
    unclear: str | None

    @cached_property
    def labelled(self) -> LabelledScores:
        """The scores and labels that a test figure may count."""
        return evidence_for_testing(self.detector, self.scores, self.truth)

    def results(self) -> Results | None:
        """The results for Confusion Matrix and ROC Analysis; None if no image counts."""
        labelled = self.labelled
        if not len(labelled.rows):
            return None
        by_name = {self.detector.name: self.detector.probability(labelled.scores)}
        return evaluation_results(self.table[labelled.rows], labelled.cracked, by_name)


def detect(
    detector: Detector, data: Table, progress: Progress, meanings: Meanings | None = None
) -> Detection:
    """The detector applied to each row's image. `meanings` overrule those known of the labels."""
    paths = locations.image_paths(data)
    try:
        meanings = {**labelling.known_meanings(data, detector.labels), **(meanings or {})}
        truth, unclear = labelling.truth(data, meanings), None
    except UnclearLabels as error:
        truth, unclear = np.full(len(data), np.nan), str(error)
    scores = score(detector, paths, progress)
    table = scored_table(data, detector, scores.values)
    return Detection(detector, table, paths, scores, truth, unclear)
