"""What is in each cluster, and how well the clusters separate cracked from uncracked images."""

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
    """The summary of one cluster. A figure that none of its images has a value for is NaN.

    `rows` run from the nearest to the cluster's centre to the farthest.
    """

    rows: np.ndarray
    crack_share: float  # of the labelled images, from 0 to 1
    mean_score: float
    width: float  # the median width of the images' widest cracks, in the unit of `widths`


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
    """Summarise the cluster of `rows`. The other arrays cover all images, with NaN for unknown."""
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
    """For each image, the share of cracked images among the `known` ones in its cluster."""
    count = np.bincount(clusters, known)
    cracks = np.bincount(clusters, known & cracked)
    overall = cracked[known].mean() if known.any() else 0.5
    return np.where(count > 0, cracks / np.maximum(count, 1), overall)[clusters]


@dataclass(frozen=True)
class Separation:
    """How well clusters predict labels, for the labelled `rows` that are in a cluster.

    An image's probability of a crack is the share of cracked images in its cluster. `probabilities`
    holds these under IN_SAMPLE and CROSS_VALIDATED. In-sample, as Gradišar and Dolenc count, the
    share includes the image's own label, which makes small clusters look better than they are.
    """

    rows: np.ndarray
    cracked: np.ndarray
    probabilities: dict[str, np.ndarray]

    def figures(self) -> dict[str, dict[str, float]]:
        """The figures by name, under IN_SAMPLE and under CROSS_VALIDATED."""
        return {
            way: _figures(self.cracked, probabilities)
            for way, probabilities in self.probabilities.items()
        }

    def estimates(self) -> dict[str, dict[str, Estimate]]:
        """As `figures`, with confidence intervals for the cross-validated ones where known.

        In-sample figures get none, since an interval would not cover their optimistic bias.
        """
        found = {
            way: {name: Estimate(value) for name, value in figures.items()}
            for way, figures in self.figures().items()
        }
        known = _labelled_scores(self.cracked, self.probabilities[CROSS_VALIDATED]).estimates(0.5)
        known["Weighted recall"] = known["Accuracy"]  # the two are always equal
        found[CROSS_VALIDATED] = {
            name: known.get(name, bare) for name, bare in found[CROSS_VALIDATED].items()
        }
        return found


def _labelled_scores(cracked: np.ndarray, probabilities: np.ndarray) -> LabelledScores:
    return LabelledScores(np.arange(len(cracked)), probabilities, cracked, 0)


def _figures(cracked: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    called, share = probabilities > 0.5, cracked.mean()
    cracks, sound = Confusion.of(cracked, called), Confusion.of(~cracked, ~called)
    weighted = {
        f"Weighted {name}": float(np.nansum([share * of_cracks, (1 - share) * of_sound]))
        for name, of_cracks, of_sound in (
            ("precision", cracks.precision, sound.precision),
            ("recall", cracks.recall, sound.recall),
            ("F1", cracks.f1, sound.f1),
        )
    }
    return {**_labelled_scores(cracked, probabilities).figures(0.5), **weighted}


def separation(
    clusters: np.ndarray, truth: np.ndarray, groups: Sequence[str | None] | None = None
) -> Separation | None:
    """How well `clusters` predict `truth`, or None unless both classes occur.

    Cross-validation keeps each of `groups` (source photographs) in one fold.
    """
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
