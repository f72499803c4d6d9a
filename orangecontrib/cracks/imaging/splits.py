"""Training, calibration and test sets that share no source photograph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import CrackError

TRAINING, CALIBRATION, TEST, UNUSED = 0, 1, 2, -1
PARTS = ("training", "calibration", "test")
MOST_CRACKS_FOR_CALIBRATION = 0.6  # as in Gao et al.'s pavement set; the rest are for the test set


@dataclass(frozen=True)
class SplitPlan:
    """How to divide images into training, calibration and test sets.

    `sound` holds the three sets' relative shares of the uncracked images, or with `counts` their
    numbers. Training gets `training_cracks` cracked images: by default a quarter of them, up to Gao
    et al.'s 22. With `all_cracks` it gets the same share of them as of the uncracked ones.
    `balanced` trims the calibration and test sets to as many cracked as uncracked images.
    """

    sound: tuple[int, int, int] = (50, 20, 30)
    counts: bool = False
    training_cracks: int | None = None
    balanced: bool = False
    seed: int = 0
    all_cracks: bool = False


def group_numbers(groups: Sequence[str | None]) -> np.ndarray:
    """An integer for each image, equal within a group. Each None gets a number of its own."""
    known = {name: i for i, name in enumerate(sorted({g for g in groups if g is not None}))}
    return np.array([len(known) + i if g is None else known[g] for i, g in enumerate(groups)], int)


def split(
    names: Sequence[str],
    truth: np.ndarray,
    groups: Sequence[str | None] | None = None,
    plan: SplitPlan | None = None,
) -> np.ndarray:
    """Assign each image to TRAINING, CALIBRATION, TEST or UNUSED, and return these codes.

    `truth` holds 1 (cracked), 0 (uncracked) or NaN (left unused). No group, such as a source
    photograph, is divided between sets. The result does not depend on the order of the images.
    """
    plan = plan or SplitPlan()
    if not any(plan.sound):
        raise CrackError("All three sets are to be empty. Give at least one a size.")
    rng = np.random.default_rng(plan.seed)
    labelled = [i for i in sorted(range(len(names)), key=names.__getitem__) if truth[i] in (0, 1)]
    rows = rng.permutation(np.array(labelled, int))
    cracked = truth[rows] == 1
    numbers = group_numbers([groups[i] if groups else None for i in rows])
    numbers = np.unique(numbers, return_inverse=True)[1]
    targets = _targets(plan, int((~cracked).sum()), int(cracked.sum()))
    parts = _assign_groups(numbers, cracked, targets, rng)[numbers]
    _trim(parts, cracked, plan, int(targets[TRAINING, 1]))
    result = np.full(len(names), UNUSED)
    result[rows] = parts
    return result


def _targets(plan: SplitPlan, sound: int, cracks: int) -> np.ndarray:
    """How many images each set should get, as a (3, 2) array: set by (uncracked, cracked)."""
    # Counts are treated as shares and trimmed later, so each set draws on many source photographs.
    ends = np.rint(np.cumsum(plan.sound) / sum(plan.sound) * sound)
    shares = np.diff(ends, prepend=0)
    asked = min(22, cracks // 4) if plan.training_cracks is None else plan.training_cracks
    if plan.all_cracks:
        asked = round(cracks * plan.sound[TRAINING] / sum(plan.sound))
    training = min(asked, cracks)
    left = cracks - training
    wanted = min(shares[CALIBRATION], plan.sound[CALIBRATION] if plan.counts else np.inf)
    room = np.ceil(left * MOST_CRACKS_FOR_CALIBRATION - 0.5) if plan.sound[TEST] else left
    calibration = min(wanted, room)
    return np.column_stack([shares, (training, calibration, left - calibration)])


def _assign_groups(
    groups: np.ndarray, cracked: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The set of each group. Groups with cracks go first, each to the set least full so far."""
    sizes = np.zeros((groups.max(initial=-1) + 1, 2), int)
    np.add.at(sizes, (groups, cracked.astype(int)), 1)
    clean = sizes[:, 1] == 0
    # Surplus cracks in training go unused. So if the groups without cracks can fill training,
    # the other groups are assigned by their cracks alone.
    clean_fill_training = sizes[clean, 0].sum() >= targets[TRAINING, 0]
    order = rng.permutation(len(sizes))
    held = np.zeros((3, 2))
    parts = np.empty(len(sizes), int)
    for group in order[np.argsort(clean[order], kind="stable")]:
        by = int(not clean[group] and (clean_fill_training or sizes[group, 0] == 0))
        fullness = [held[p, by] / targets[p, by] if targets[p, by] else np.inf for p in range(3)]
        parts[group] = fullness.index(min(fullness))
        held[parts[group]] += sizes[group]
    return parts


def _trim(parts: np.ndarray, cracked: np.ndarray, plan: SplitPlan, training_cracks: int) -> None:
    """Mark as UNUSED, in place, the images that a set holds beyond what the plan allows."""

    def keep(part: int, cracks: bool, most: int | None = None) -> int:
        rows = np.flatnonzero((parts == part) & (cracked == cracks))
        if most is not None:
            parts[rows[most:]] = UNUSED
        return len(rows[:most])

    sound = [keep(part, False, plan.sound[part] if plan.counts else None) for part in range(3)]
    keep(TRAINING, True, None if plan.all_cracks else training_cracks)
    keep(CALIBRATION, True, sound[CALIBRATION])
    if not plan.sound[TEST]:
        keep(TEST, True, 0)
    if plan.balanced and cracked.any():
        for part in (CALIBRATION, TEST):
            keep(part, False, keep(part, True, sound[part]))


def balanced_sample(truth: np.ndarray, most: int | None = None, seed: int = 0) -> np.ndarray:
    """Sorted indices of equally many cracked and uncracked images, at most `most` in all."""
    rng = np.random.default_rng(seed)
    classes = [rng.permutation(np.flatnonzero(truth == value)) for value in (0, 1)]
    each = min(*map(len, classes), (most or len(truth)) // 2)
    if not each:
        raise CrackError("A balanced sample needs both cracked and uncracked images.")
    return np.sort(np.concatenate([rows[:each] for rows in classes]))


def folds_of(groups: np.ndarray, cracked: np.ndarray, count: int = 5) -> np.ndarray:
    """Each image's cross-validation fold, from 0 to `count` - 1.

    A group stays in one fold. Groups are handed out in order of their share of cracked images, so
    that the folds get similar shares.
    """
    numbers = np.unique(groups, return_inverse=True)[1]
    shares = np.bincount(numbers, cracked) / np.bincount(numbers)
    order = np.lexsort((np.random.default_rng(0).random(len(shares)), shares))
    return (np.argsort(order) % count)[numbers]
