"""Finding labels that are likely wrong, because similar images have the other label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import CrackError
from ..execution.runner import CACHED, RunOptions
from ..files import PathLike
from ..imaging.splits import folds_of
from ..progress import Progress, Step, part, silent
from .duplicates import Duplicates, find_duplicates
from .neighbours import Space, blocks, nearest, usable_rows

MOST_IMAGES = 100_000
FEWEST_OF_A_CLASS = 3
DIMENSIONS = 128
NEIGHBOURS = 15
NEIGHBOURS_SAY = 0.25  # the weight of the neighbours' vote; the classifier has the rest
REGULARISATION = 1.0
SUSPECT = 0.5  # a label with more suspicion than this is listed as likely wrong


@dataclass(frozen=True)
class Audit:
    """The result of a label audit, with one entry for each image in its arrays.

    `suspicion` is the estimated probability (0 to 1) that an image's label is wrong, or NaN if it
    cannot be judged. `neighbours` gives a judged row the rows most like it, the nearest first.
    """

    suspicion: np.ndarray
    neighbours: dict[int, list[int]]
    duplicates: Duplicates
    conflicting: np.ndarray  # true for a group of copies in which both labels occur
    unjudged: str | None  # the reason, if no label could be judged

    @property
    def ranked(self) -> np.ndarray:
        """The rows of the judged images, the most suspect first."""
        order = np.argsort(-self.suspicion, kind="stable")
        return order[~np.isnan(self.suspicion[order])]


def _reduced(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The principal components of the rows' unit vectors, scaled to a total variance of one."""
    from sklearn.utils.extmath import randomized_svd

    space = Space.of(vectors)
    sample = space.points(vectors, np.random.default_rng(0).permutation(rows)[:3000])
    centre = sample.mean(0)
    axes = randomized_svd(sample - centre, min(DIMENSIONS, *sample.shape), random_state=0)[2]
    points = np.vstack(
        [(space.points(vectors, rows[s]) - centre) @ axes.T for s in blocks(len(rows))]
    )
    return points / max(np.sqrt(points.var(0).sum()), 1e-9)


def _crack_probabilities(
    points: np.ndarray, cracked: np.ndarray, folds: np.ndarray, progress: Progress
) -> np.ndarray:
    """Each image's probability of a crack, from a classifier trained on the other folds."""
    from sklearn.linear_model import LogisticRegression

    probabilities = np.empty(len(points))
    for fold in np.unique(folds):
        progress(Step(fold / (folds.max() + 1), "Checking labels"))
        x, y = points[folds != fold], cracked[folds != fold]
        if y.all() or not y.any():
            probabilities[folds == fold] = 0.5  # nothing to learn from
            continue
        classifier = LogisticRegression(C=REGULARISATION, max_iter=300).fit(x, y)
        probabilities[folds == fold] = classifier.predict_proba(points[folds == fold])[:, 1]
    return probabilities


def suspicion_of(
    vectors: np.ndarray,
    rows: np.ndarray,
    cracked: np.ndarray,
    groups: np.ndarray,
    progress: Progress = silent,
) -> tuple[np.ndarray, np.ndarray]:
    """The suspicion (0 to 1) of each of `rows`, and its nearest rows as (row, neighbour).

    `cracked` and `groups` have one entry for each of `rows`. An image is judged only by images
    outside its own group.
    """
    points = _reduced(vectors, rows)
    probabilities = _crack_probabilities(
        points, cracked, folds_of(groups, cracked), part(progress, 0, 0.4)
    )
    outside_group = len(rows) - int(np.bincount(groups).max())
    count = max(1, min(NEIGHBOURS, outside_group, len(rows) // 4))
    near = nearest(points, points, count, part(progress, 0.4, 1), apart=groups)
    probabilities += NEIGHBOURS_SAY * (cracked[near].mean(1) - probabilities)
    return np.where(cracked, 1 - probabilities, probabilities), rows[near]


def audit(
    paths: Sequence[PathLike],
    vectors: np.ndarray,
    truth: np.ndarray,
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
) -> Audit:
    """Find the copies among the images, and judge each label by the embeddings in `vectors`."""
    if len(paths) > MOST_IMAGES:
        raise CrackError(f"An audit takes at most {MOST_IMAGES:,} images. Take a part at a time.")
    duplicates = find_duplicates(paths, part(progress, 0, 0.7), run_options)
    copies = duplicates.groups
    conflicting = (
        (copies >= 0) & np.isin(copies, copies[truth == 0]) & np.isin(copies, copies[truth == 1])
    )
    suspicion = np.full(len(paths), np.nan)
    if vectors.shape[1] < 2:
        return Audit(suspicion, {}, duplicates, conflicting, "Connect Crack Embedder's embeddings.")
    rows = np.intersect1d(usable_rows(vectors), np.flatnonzero(~np.isnan(truth)))
    cracked = truth[rows] == 1
    if min(cracked.sum(), (~cracked).sum()) < FEWEST_OF_A_CLASS:
        reason = f"That needs at least {FEWEST_OF_A_CLASS} cracked and as many uncracked images."
        return Audit(suspicion, {}, duplicates, conflicting, reason)
    # Copies tend to share a wrong label, so they must not judge each other. Tiles of one source
    # photograph may, as they are the most alike.
    groups = np.where(copies[rows] < 0, len(paths) + rows, copies[rows])
    suspicion[rows], near = suspicion_of(vectors, rows, cracked, groups, part(progress, 0.7, 1))
    neighbours = dict(zip(rows.tolist(), near.tolist(), strict=True))
    return Audit(suspicion, neighbours, duplicates, conflicting, None)
