"""No figure may count an image that a network has seen, so for such images another stands in."""

from collections.abc import Sequence
from dataclasses import replace

from ..files import PathLike
from ..imaging.reading import hashes_of
from ..progress import Progress, silent
from .builtin import BUILTIN_NAMES, builtin_detector
from .detector import Detector
from .recipes import Recipe
from .seen import was_trained_on

MOST_READ = 200
NEGLIGIBLE = 0.02  # a share; far below a tenth, since a sample speaks for the test set too
REASON = "The built-in network was trained on some of these images, as on much of SDNET2018."


def share_seen(detector: Detector, paths: Sequence[PathLike], progress: Progress = silent) -> float:
    """The share of these images that it was trained on, judged by a sample in any order."""
    if not len(paths):
        return 0.0
    sample = sorted(map(str, paths))[:: -(-len(paths) // MOST_READ)]
    hashes = list(map(str, hashes_of(sample, progress)))
    return float(was_trained_on(detector, sample, hashes).mean())


def stand_in_recipe(
    recipe: Recipe, paths: Sequence[PathLike], progress: Progress = silent
) -> Recipe | None:
    """The recipe on its stand-in backbone, if its built-in one has seen these images."""
    edition = BUILTIN_NAMES.get(recipe.backbone) if isinstance(recipe.backbone, str) else None
    if not (edition and recipe.stand_in) or recipe.weights_file:
        return None
    if share_seen(builtin_detector(edition), paths, progress) <= NEGLIGIBLE:
        return None
    return replace(recipe, backbone=recipe.stand_in)
