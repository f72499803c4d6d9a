"""Comparing a detector that was trained on labelled images with the one it started from."""

from collections.abc import Sequence

import numpy as np

from ..execution.runner import UNCACHED
from ..files import PathLike
from ..imaging.reading import read_surface
from ..progress import Progress, Step, part
from ..synthetic.drawn_cracks import draw_crack
from ..wording import of_each_class
from .comparison import Comparison, Figure
from .detector import Detector
from .intervals import area_under_roc
from .mapping import Mapper
from .metrics import Confusion
from .scoring import Scores, score

DRAWN = 24  # cracks that are drawn if no real ones were held back
CHANCE = 0.02  # a smaller fall in balanced accuracy or AUC is taken for chance
CHECKING = "Checking on held-back images"


def _drawn_on(detector: Detector, paths: Sequence[PathLike], seed: int) -> list[np.ndarray]:
    rng, some = np.random.default_rng([seed, DRAWN]), paths[:DRAWN]
    each = -(-DRAWN // len(some))
    tiles = [
        tile for path in some for tile in detector.sizing.sample(read_surface(path), each, rng)
    ]
    return [draw_crack(tiles[number % len(tiles)], rng)[0] for number in range(DRAWN)]


def _scores(
    detector: Detector, paths: Sequence[PathLike], tiles: list[np.ndarray], progress: Progress
) -> np.ndarray:
    values, mapper = score(detector, paths, progress, UNCACHED).values.tolist(), Mapper(detector)
    for tile in tiles:
        progress(Step(1, CHECKING))
        values.append(detector.pooling(mapper(tile)))
    return np.array(values)


def compare(
    start: Detector,
    new: Detector,
    sound_scores: Scores,
    cracked: Sequence[PathLike],
    seed: int,
    progress: Progress,
) -> Comparison:
    """Both detectors' figures on held-back images, of which the new one has scored the uncracked.

    It is worse if its verdicts are, with both classes weighted equally, or if its AUC is.
    """
    sound = sound_scores.paths
    drawn = [] if cracked else _drawn_on(new, sound, seed)
    before = _scores(start, [*sound, *cracked], drawn, part(progress, 0, 0.7))
    after = np.r_[sound_scores.values, _scores(new, cracked, drawn, part(progress, 0.7, 1))]
    rows = np.flatnonzero(~np.isnan(before + after))
    truth, pairs = rows >= len(sound), ((start, before[rows]), (new, after[rows]))
    then, now = (Confusion.of(truth, detector.is_cracked(scores)) for detector, scores in pairs)
    auc = Figure(*(area_under_roc(scores[truth], scores[~truth]).value for _, scores in pairs))
    accuracy = Figure((1 + then.youden) / 2, (1 + now.youden) / 2)
    fault = ""
    if accuracy.after < accuracy.before - CHANCE:
        fault = "its balanced accuracy fell from {} to {}".format(*accuracy.texts())
    elif auc.after < auc.before - CHANCE:
        fault = "its AUC fell from {} to {}".format(*auc.texts())
    figures = {
        "Balanced accuracy": accuracy,
        "AUC": auc,
        "Cracks found": Figure(then.tp, now.tp),
        "False alarms": Figure(then.fp, now.fp),
    }
    images = of_each_class(len(sound), len(cracked))
    if drawn:
        images = f"{len(sound)} uncracked images and {len(drawn)} drawn cracks"
    return Comparison(start, images, figures, fault)
