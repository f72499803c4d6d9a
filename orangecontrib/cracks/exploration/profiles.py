"""What is in each cluster, and how well clusters tell cracked from sound."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..detection.intervals import Estimate
from ..detection.metrics import Confusion, LabelledScores
from ..imaging.splits import folds_of, group_numbers
from .neighbours import Space, blocks

IN_SAMPLE, CROSS_VALIDATED = "In-sample", "Cross-validated"


@dataclass(frozen=True)
class Profile:
    """`rows` run from the most typical to the oddest. A figure with nothing to count is NaN."""

    rows: np.ndarray
    crack_share: float
    mean_score: float
    width: float  # the median of the cracked images' widest cracks


def _known_mean(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def profile(
    rows: np.ndarray,
    vectors: np.ndarray,
    space: Space,
    truth: np.ndarray,
    scores: np.ndarray,
    widths: np.ndarray,
) -> Profile:
    pieces = [rows[some] for some in blocks(len(rows))]
    centre = np.sum([space.points(vectors, piece).sum(0) for piece in pieces], axis=0) / len(rows)
    away = np.concatenate(
        [np.linalg.norm(space.points(vectors, p) - centre, axis=1) for p in pieces]
    )
    widths = widths[rows][widths[rows] > 0]
    width = float(np.median(widths)) if len(widths) else np.nan
    return Profile(
        rows[away.argsort(kind="stable")],
        _known_mean(truth[rows]),
        _known_mean(scores[rows]),
        width,
    )


def _shares(clusters: np.ndarray, cracked: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each image, the share of cracks among the `known` ones in its cluster."""
    count = np.bincount(clusters, known)
    cracks = np.bincount(clusters, known & cracked)
    overall = cracked[known].mean() if known.any() else 0.5
    return np.where(count > 0, cracks / np.maximum(count, 1), overall)[clusters]


@dataclass(frozen=True)
class Separation:
    """Each image's chance of a crack, judged by its cluster.

    In-sample, as Gradišar and Dolenc count, an image's own label helps to judge it, which flatters
    small clusters.
    """

    rows: np.ndarray
    cracked: np.ndarray
    chances: dict[str, np.ndarray]

    def figures(self) -> dict[str, dict[str, float]]:
        return {way: _figures(self.cracked, chances) for way, chances in self.chances.items()}

    def estimates(self) -> dict[str, dict[str, Estimate]]:
        """Only cross-validated figures get intervals: none would allow for in-sample flattery."""
        found = {
            way: {name: Estimate(value) for name, value in figures.items()}
            for way, figures in self.figures().items()
        }
        known = _labelled_scores(self.cracked, self.chances[CROSS_VALIDATED]).estimates(0.5)
        known["Weighted recall"] = known["Accuracy"]  # they are one figure
        found[CROSS_VALIDATED] = {
            name: known.get(name, bare) for name, bare in found[CROSS_VALIDATED].items()
        }
        return found


def _labelled_scores(cracked: np.ndarray, chances: np.ndarray) -> LabelledScores:
    return LabelledScores(np.arange(len(cracked)), chances, cracked, 0)


def _figures(cracked: np.ndarray, chances: np.ndarray) -> dict[str, float]:
    called, share = chances > 0.5, cracked.mean()
    cracks, sound = Confusion.of(cracked, called), Confusion.of(~cracked, ~called)
    weighted = {
        f"Weighted {name}": float(np.nansum([share * of_cracks, (1 - share) * of_sound]))
        for name, of_cracks, of_sound in (
            ("precision", cracks.precision, sound.precision),
            ("recall", cracks.recall, sound.recall),
            ("F1", cracks.f1, sound.f1),
        )
    }
    return {**_labelled_scores(cracked, chances).figures(0.5), **weighted}


def separation(
    clusters: np.ndarray, truth: np.ndarray, groups: Sequence[str | None] | None = None
) -> Separation | None:
    """None unless both classes occur. Folds keep `groups` (source photographs) together."""
    rows = np.flatnonzero(~np.isnan(truth) & (clusters >= 0))
    clusters, cracked = clusters[rows], truth[rows] == 1
    if not 0 < cracked.sum() < len(rows):
        return None
    folds = folds_of(
        group_numbers([groups[row] if groups else None for row in rows.tolist()]), cracked
    )
    unseen = np.empty(len(rows))
    for fold in np.unique(folds):
        unseen[folds == fold] = _shares(clusters, cracked, folds != fold)[folds == fold]
    own = _shares(clusters, cracked, np.ones(len(rows), bool))
    return Separation(rows, cracked, {IN_SAMPLE: own, CROSS_VALIDATED: unseen})
