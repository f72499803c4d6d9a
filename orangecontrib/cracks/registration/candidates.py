"""Which pairs of many photographs are worth matching, after Brown and Lowe (2007)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product

import cv2
import numpy as np

from ..errors import CrackError
from ..progress import Progress, Step
from .matching import unit_rows
from .sketches import Sketch

MOST_PHOTOGRAPHS = 2000  # their sketches take 2 MB each
PARTNERS = 6  # for each photograph
VOTERS = 1200  # features of each photograph, the strongest
NEIGHBOURS, CHECKS = 5, 32  # of a feature, and the leaves of the index that are searched for them
RATIO = 0.8  # a neighbour counts if it is this much nearer than the last one
KD_TREES = {"algorithm": 1, "trees": 4}
SEARCHING = "Looking for overlaps"


def check_count(count: int, what: str) -> None:
    """Raises `CrackError` if `what` has too many photographs to match."""
    if count > MOST_PHOTOGRAPHS:
        raise CrackError(
            f"{what} has {count:,} photographs, and at most {MOST_PHOTOGRAPHS:,} can be matched. "
            "Divide them."
        )


def likely_pairs(
    sketches: Mapping[int, Sketch],
    firsts: Sequence[int],
    seconds: Sequence[int],
    progress: Progress,
) -> list[tuple[int, int]]:
    """Pairs of one of `firsts` and another of `seconds`, with the lower key first."""
    pairs = set(product(firsts, seconds)) if len(seconds) <= 2 * PARTNERS else set()
    parts = [sketches[index].descriptors[:VOTERS] for index in seconds]
    owners = np.repeat(seconds, list(map(len, parts)))
    if not pairs and len(owners) > 2 * NEIGHBOURS:
        cv2.setRNGSeed(0)
        features = unit_rows(np.vstack(parts))
        trees = cv2.flann.Index(features, KD_TREES)  # type: ignore[arg-type]
        for number, index in enumerate(firsts):
            progress(Step(number / len(firsts), SEARCHING))
            if not len(voters := unit_rows(sketches[index].descriptors[:VOTERS])):
                continue
            nearest, squares = trees.knnSearch(voters, NEIGHBOURS + 1, params={"checks": CHECKS})
            near = nearest[squares < RATIO**2 * squares[:, -1:]].astype(int)
            votes: Counter[int] = Counter(owners[near].tolist())
            del votes[index]
            pairs.update((index, other) for other, _ in votes.most_common(PARTNERS))
    return sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})
