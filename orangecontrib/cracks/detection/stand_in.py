"""Choosing another backbone, the stand-in, for images that the built-in one was trained on.

Figures leave out the images that a network has seen, so without it few might be left to count.
"""

from collections.abc import Sequence
from dataclasses import replace

from ..files import PathLike
from ..imaging.reading import hashes_of
from ..progress import Progress, silent
from .builtin import BUILTIN_NAMES, builtin_detector
from .detector import Detector
from .recipes import Recipe
from .seen import was_trained_on

MOST_READ = 200  # images in the sample that is checked
# The share of seen images that is tolerated. It is small because only a sample is checked, and the
# answer must hold for the test set too.
NEGLIGIBLE = 0.02
REASON = "The built-in network was trained on some of these images, as on much of SDNET2018."


def share_seen(detector: Detector, paths: Sequence[PathLike], progress: Progress = silent) -> float:
    """The share (0 to 1) of these images that the detector was trained on.

    It is estimated from up to MOST_READ of them, and does not depend on the order of `paths`.
    """
    if not len(paths):
        return 0.0
    sample = sorted(map(str, paths))[:: -(-len(paths) // MOST_READ)]
    hashes = list(map(str, hashes_of(sample, progress)))
    return float(was_trained_on(detector, sample, hashes).mean())


def stand_in_recipe(
    recipe: Recipe, paths: Sequence[PathLike], progress: Progress = silent
) -> Recipe | None:
    """The recipe with its stand-in backbone if its built-in one has seen these images, or None."""
    edition = BUILTIN_NAMES.get(recipe.backbone) if isinstance(recipe.backbone, str) else None
    if not (edition and recipe.stand_in) or recipe.weights_file:
        return None
    if share_seen(builtin_detector(edition), paths, progress) <= NEGLIGIBLE:
        return None
    return replace(recipe, backbone=recipe.stand_in)
