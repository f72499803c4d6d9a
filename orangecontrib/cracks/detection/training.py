"""Training a detector, by either recipe."""

import platform
import time
from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from ..errors import CrackError
from ..execution.runner import UNCACHED
from ..files import PathLike
from ..imaging.labels import Meanings, remembered_meanings
from ..imaging.reading import read_surface
from ..networks import loading, weights
from ..networks.catalog import Backbone
from ..networks.frozen import frozen_network
from ..progress import Progress, Step, part, silent
from .builtin import BACKBONE_TITLES, BUILTIN_NAMES, backbone_named, builtin_detector, edition_of
from .checking import compare
from .comparison import Trained
from .detector import Detector
from .examples import REAL, Examples, plan_examples
from .fitting import Fitted, fit_head
from .mapping import Mapper
from .recipes import DEFAULT, Recipe
from .scoring import Scores, score
from .stand_in import stand_in_recipe
from .thresholds import Rule, choose_threshold
from .training_set import gather

UNDESCRIBED = ("name", "weights_file", "stand_in")
# The share of held-back images that may be false alarms at the first threshold. It is high enough
# that a few unnoticed cracks among them do not set the threshold.
HELD_BACK_ALARMS = 0.1
# For each handful of held-back images, the threshold may move by this factor from the known one.
HANDFUL, MOST_MOVED = 10, 1.4


def backbone_of(recipe: Recipe, progress: Progress = silent) -> Backbone:
    """The recipe's backbone, with the weights of `recipe.weights_file` if that is set.

    The recipe may give a Backbone, the name of a listed one, or 'timm name:layer'.
    """
    backbone, file = recipe.backbone, recipe.weights_file
    if isinstance(backbone, str) and ":" in backbone:
        name, _, layer = backbone.partition(":")
        return loading.self_contained(loading.timm_backbone(name, layer, file, progress))
    if isinstance(backbone, str):
        if backbone not in (names := [*(BUILTIN_NAMES | BACKBONE_TITLES)]):
            raise CrackError(
                f"There is no backbone '{backbone}'. Choose one of {', '.join(names)}, "
                "or a timm network and layer such as resnet50.a1_in1k:layer3."
            )
        if backbone in BUILTIN_NAMES and file:
            raise CrackError(
                "The built-in backbone has its own weights. Choose another for a file."
            )
        backbone = backbone_named(backbone)
    return loading.self_contained(weights.with_file(backbone, file) if file else backbone)


def train(
    paths: Sequence[PathLike],
    cracked: Sequence[float] | np.ndarray | None = None,
    groups: Sequence[str | None] | None = None,
    recipe: Recipe = DEFAULT,
    progress: Progress = silent,
    labels: Meanings | None = None,
) -> Trained:
    """Train a detector on image files, and give it a first threshold.

    `cracked` has 1 for a cracked image, 0 for an uncracked one and NaN to leave one out; without
    it, all are uncracked. `groups` names each image's source photograph. `labels` is only recorded
    in the model. If the built-in backbone has seen the images, the recipe's `stand_in` replaces it.
    """
    started = time.perf_counter()
    truth = np.zeros(len(paths)) if cracked is None else np.asarray(cracked, float)
    if len(truth) != len(paths) or (groups is not None and len(groups) != len(paths)):
        raise CrackError("There must be as many labels and groups as images.")
    if min(recipe.epochs, recipe.batch_size, recipe.learning_rate) <= 0 or recipe.seed < 0:
        raise CrackError("Epochs, batch size and rate must be above zero, and the seed not below.")
    recipe = stand_in_recipe(recipe, paths, part(progress, 0, 0)) or recipe
    edition = (
        BUILTIN_NAMES.get(name) if isinstance(name := recipe.backbone, str) else edition_of(name)
    )
    base = builtin_detector(edition) if edition else None
    start = base if recipe.head == DEFAULT.head else None
    images = gather(paths, truth, groups, recipe, start is not None, part(progress, 0, 0.03))
    backbone = backbone_of(recipe, part(progress, 0.03, 0.05))
    network = frozen_network(backbone, part(progress, 0.05, 0.08))

    tiles = images.sound_tiles + images.crack_tiles
    cracks = len(images.crack_tiles) + len(images.large_cracked)
    plan = plan_examples(
        len(images.sound_tiles), cracks, recipe, np.random.default_rng(recipe.seed)
    )
    examples = Examples(plan, recipe, backbone, network)
    progress(Step(0.08, "Preparing examples", pictures=examples.preview(tiles)))
    prepared = 0.15 if recipe.head == "paper" else 0.8  # about the share of the time it takes

    def fitted_detector(report: Progress) -> tuple[Fitted, Detector]:
        fitted = fit_head(examples, recipe, network.device, report, start.head if start else None)
        pooling = replace(recipe.pooling, tile_cells=(recipe.sizing.side // backbone.stride) ** 2)
        detector = Detector(backbone, fitted.head, recipe.sizing, pooling, recipe.colours)
        if base and recipe.sizing == DEFAULT.sizing:  # the built-in mask decoder still fits
            detector = replace(detector, sizing=base.sizing, decoder=base.decoder)
        return fitted, detector

    stage = part(progress, 0.08, prepared)
    if images.large_cracked:
        # A label does not say where in a photograph the crack is. A preliminary detector, trained
        # without real cracks, picks the tile.
        examples.fill(tiles, int((plan.kinds != REAL).sum()), part(stage, 0, 0.5))
        _, finder = fitted_detector(lambda _: stage(Step(0.5, "Finding the labelled cracks")))
        tiles += _hottest_tiles(finder, images.large_cracked, part(stage, 0.5, 0.9))
        stage = part(stage, 0.9, 1)
    examples.fill(tiles, len(plan), stage)
    fitted, detector = fitted_detector(part(progress, prepared, 0.95))

    scores = score(detector, images.held_back, part(progress, 0.95, 0.97), UNCACHED)
    detector = _with_first_threshold(detector, scores, recipe, start)
    checking = scores, images.held_back_cracked, recipe.seed, part(progress, 0.97, 1)
    comparison = compare(start, detector, *checking) if start else None
    record = {
        **described(recipe),
        "sound_images": images.sound_images,
        "cracked_images": cracks,
        "held_back_images": len(images.held_back) + len(images.held_back_cracked),
        "losses": fitted.losses,
        "stopped_early": fitted.stopped,
        "device": str(network.device),
        "seconds": round(time.perf_counter() - started, 1),
        "versions": versions(),
    }
    detector = replace(
        detector,
        trained_on=frozenset(images.hashes),
        labels=remembered_meanings(labels or {}),
        training=record,
    )
    if base:
        seen = detector.trained_on | base.trained_on
        detector = replace(detector, trained_on=seen, source_photographs=base.source_photographs)
    return Trained(detector, images.skipped, comparison)


def _hottest_tiles(
    detector: Detector, paths: Sequence[PathLike], progress: Progress
) -> list[np.ndarray]:
    """From each image, the tile around its hottest cell."""
    mapper, backbone, tiles = Mapper(detector), detector.backbone, []
    for number, path in enumerate(paths):
        view = next(detector.sizing.views(read_surface(path)))
        within = part(progress, number / len(paths), (number + 1) / len(paths))
        within(Step(0, "Finding the labelled cracks"))
        heat = mapper.stitched(view, within)
        row, column = np.array(np.unravel_index(heat.argmax(), heat.shape)) * backbone.stride
        tiles.append(detector.sizing.tile_at(view, row + backbone.offset, column + backbone.offset))
    return tiles


def _with_first_threshold(
    detector: Detector, scores: Scores, recipe: Recipe, start: Detector | None
) -> Detector:
    sound = scores.values[scores.readable]
    rule = Rule("false-alarms", HELD_BACK_ALARMS)
    threshold = choose_threshold(sound, np.zeros(len(sound), bool), rule)
    threshold = max(threshold, recipe.lowest_threshold)
    if known := start.threshold if start else recipe.lowest_threshold:
        factor = MOST_MOVED ** max(len(sound) / HANDFUL, 1)
        threshold = float(np.clip(threshold, known / factor, known * factor))
    return replace(
        detector,
        threshold=threshold,
        threshold_rule=f"from {len(sound)} held-back uncracked images",
        threshold_cells=int(np.median(scores.cells[scores.readable])),
    )


def versions() -> dict[str, str]:
    """The versions of Python and of the packages that affect training, by name."""
    packages = ("Orange3-Cracks", "torch", "torchvision", "timm", "numpy", "pillow", "scikit-learn")
    return {"Python": platform.python_version(), **{name: version(name) for name in packages}}


def described(recipe: Recipe) -> dict[str, Any]:
    """The recipe's numbers, texts and functions' names, for the record of a training run.

    Sizing, pooling and colours are left out, as the model file stores them separately.
    """
    settings: dict[str, Any] = {"recipe": recipe.name}
    for setting in fields(recipe):
        value = getattr(recipe, setting.name)
        if callable(value) and not is_dataclass(value):
            settings[setting.name] = getattr(value, "__name__", type(value).__name__)
        elif isinstance(value, str | int | float) and setting.name not in UNDESCRIBED:
            settings[setting.name] = value
    return settings
