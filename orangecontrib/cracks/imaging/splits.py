"""Training, calibration and test sets that share no photograph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import CrackError

TRAINING, CALIBRATION, TEST, UNUSED = 0, 1, 2, -1
PARTS = ("training", "calibration", "test")
MOST_CRACKS_FOR_CALIBRATION = 0.6  # the share in Gao et al.'s pavement set; the test needs some


@dataclass(frozen=True)
class SplitPlan:
    """`sound` holds the three sets' shares of the sound images, or with `counts` their numbers.

    Unless `training_cracks` is set, training gets a quarter of the cracks, up to Gao et al.'s 22.
    With `all_cracks`, it gets them in the same proportion as the sound images instead.
    """

    sound: tuple[int, int, int] = (50, 20, 30)
    counts: bool = False
    training_cracks: int | None = None
    balanced: bool = False
    seed: int = 0
    all_cracks: bool = False


def group_numbers(groups: Sequence[str | None]) -> np.ndarray:
    """Equal numbers for equal groups; an image without a group is one of its own."""
    known = {name: i for i, name in enumerate(sorted({g for g in groups if g is not None}))}
    return np.array([len(known) + i if g is None else known[g] for i, g in enumerate(groups)], int)


def split(
    names: Sequence[str],
    truth: np.ndarray,
    groups: Sequence[str | None] | None = None,
    plan: SplitPlan | None = None,
) -> np.ndarray:
    """The set of each image: TRAINING, CALIBRATION, TEST or UNUSED, whatever the rows' order."""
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
    parts = _deal(numbers, cracked, targets, rng)[numbers]
    _trim(parts, cracked, plan, int(targets[TRAINING, 1]))
    result = np.full(len(names), UNUSED)
    result[rows] = parts
    return result


def _targets(plan: SplitPlan, sound: int, cracks: int) -> np.ndarray:
    """How many sound and cracked images each set should be dealt, as (set, class)."""
    # Counts are dealt as shares too, so that each set draws on as many photographs as it can.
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


def _deal(
    groups: np.ndarray, cracked: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Give each group to the set that is emptiest, the groups with cracks first."""
    sizes = np.zeros((groups.max(initial=-1) + 1, 2), int)
    np.add.at(sizes, (groups, cracked.astype(int)), 1)
    clean = sizes[:, 1] == 0
    # Cracks that land in training beyond its need are lost, so avoid it where we can.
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
    """Rows with as many cracked as sound images, at most `most` in all, in their old order."""
    rng = np.random.default_rng(seed)
    classes = [rng.permutation(np.flatnonzero(truth == value)) for value in (0, 1)]
    each = min(*map(len, classes), (most or len(truth)) // 2)
    if not each:
        raise CrackError("A balanced sample needs both cracked and uncracked images.")
    return np.sort(np.concatenate([rows[:each] for rows in classes]))


def folds_of(groups: np.ndarray, cracked: np.ndarray, count: int = 5) -> np.ndarray:
    """Each image's fold. Groups stay whole, and are dealt in order of their share of cracks."""
    numbers = np.unique(groups, return_inverse=True)[1]
    shares = np.bincount(numbers, cracked) / np.bincount(numbers)
    order = np.lexsort((np.random.default_rng(0).random(len(shares)), shares))
    return (np.argsort(order) % count)[numbers]
