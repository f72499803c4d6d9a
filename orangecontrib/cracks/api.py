"""What `from orangecontrib import cracks` offers: each job in one call, on a folder of images."""

import datetime
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .changes.comparing import compare  # noqa: F401
from .detection import thresholds
from .detection.builtin import detector_named
from .detection.comparison import Trained
from .detection.detector import Detector
from .detection.metrics import evidence_for_calibrating
from .detection.model_file import load_detector, save_detector  # noqa: F401
from .detection.recipes import RECIPES, Recipe
from .detection.scoring import score
from .errors import CrackError
from .execution.runner import CACHED, RunOptions
from .files import PathLike
from .imaging.folders import ImageFolder, find_images
from .imaging.labels import Meanings, UnclearLabels, remembered_meanings
from .imaging.reading import Skipped, describe_skipped
from .imaging.sdnet import source_photographs
from .progress import Progress, part, silent
from .reporting.changes import export_changes  # noqa: F401
from .reporting.export import export  # noqa: F401
from .stitching.joining import mosaic  # noqa: F401
from .survey import inspection
from .survey.assessment import Criteria
from .survey.document import Heading, Survey
from .survey.mapping import rectangle_scale  # noqa: F401
from .survey.merging import merge  # noqa: F401
from .survey.scales import GIVEN_FOR_ALL, LARGEST, SMALLEST, Kind, ScaleInput
from .survey.scales_file import read_scales
from .survey.standards import MM_IN, STANDARDS, USUAL_STANDARD, own_standard
from .survey.survey_file import open_survey, save_survey  # noqa: F401
from .teaching.exporting import export_outlines  # noqa: F401
from .teaching.outline_files import lessons_among
from .teaching.reviews import lessons_of

Folder = PathLike | ImageFolder
Model = Detector | PathLike


class Prediction(NamedTuple):
    score: float
    cracked: bool  # the score is above the detector's threshold


def _chosen(kind: str, name: str, table: Mapping[str, Any]) -> Any:
    if name not in table:
        raise CrackError(f"There is no {kind} '{name}'. Choose one of {', '.join(table)}.")
    return table[name]


def _images(folder: Folder) -> ImageFolder:
    return folder if isinstance(folder, ImageFolder) else find_images(folder)


def _warn_of(skipped: Sequence[Skipped]) -> None:
    if skipped:
        warnings.warn(describe_skipped(skipped), stacklevel=3)


def criteria_for(standard: str, limits: Sequence[float], unit: str) -> Criteria:
    """The named standard, unless there are `limits` of the user's own, which are in `unit`."""
    _chosen("unit", unit, MM_IN)
    if limits:
        return Criteria(own_standard(limits, unit), unit)
    return Criteria(_chosen("standard", standard, STANDARDS), unit)


def inspect(
    folder: Folder,
    *,
    model: Model | None = None,
    mm_per_pixel: float | None = None,
    distance_m: float | None = None,
    scales: PathLike | Mapping[str, float | ScaleInput] | None = None,
    standard: str = USUAL_STANDARD,
    limits: Sequence[float] = (),
    unit: str = "mm",
    structure: str = "",
    inspector: str = "",
    date: str = "",
    reviews: Survey | None = None,
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
) -> Survey:
    """The survey of the photographs below `folder`: their cracks, measured and graded.

    `scales` are those of single photographs, from a file or by name in millimetres a pixel. The
    others get `mm_per_pixel` or `distance_m`. The `reviews` of an earlier survey are carried over.
    """
    images, criteria = _images(folder), criteria_for(standard, limits, unit)
    if mm_per_pixel is not None and distance_m is not None:
        raise CrackError("Give mm_per_pixel or distance_m, not both.")
    common = _scale("mm_per_pixel", mm_per_pixel, GIVEN_FOR_ALL)
    common = common or _scale("distance_m", distance_m, GIVEN_FOR_ALL)
    own = _own_scales(scales, images) if scales else {}
    photographs = [
        replace(photograph, scale=own.get(photograph.name, common))
        for photograph in inspection.photographs_in(images.root, images.names)
    ]
    # Under both hashes, as another computer may decode a file to slightly other pixels.
    earlier = reviews.assessed.values() if reviews else ()
    literals = {key: p.review.literal() for p in earlier for key in (p.hash, p.file_hash)}
    survey = inspection.inspect(
        detector_named(model), photographs, criteria, literals, progress, run_options
    )
    fields = structure or images.root.name, inspector or "", date or datetime.date.today()
    return replace(survey, heading=Heading(*map(str, fields)))


def _scale(kind: Kind, value: float | ScaleInput | None, source: str) -> ScaleInput | None:
    if value is None or isinstance(value, ScaleInput):
        return value
    if not SMALLEST <= value <= LARGEST:
        raise CrackError(f"{kind} must be from {SMALLEST:g} to {LARGEST:g}, and not {value:g}.")
    return ScaleInput(kind, float(value), source)


def _own_scales(
    scales: PathLike | Mapping[str, float | ScaleInput], images: ImageFolder
) -> Mapping[str, ScaleInput | None]:
    if not isinstance(scales, Mapping):
        return read_scales(scales, images.names, images.root.name)
    if unknown := sorted(set(scales) - set(images.names)):
        raise CrackError(f"'{unknown[0]}' has a scale, but is not among the images.")
    return {name: _scale("mm_per_pixel", scale, "given") for name, scale in scales.items()}


def _handed_on(trained: Trained, keep_worse: bool) -> Detector:
    trained = replace(trained, keep_worse=keep_worse)
    if trained.skipped:
        warnings.warn(describe_skipped(trained.skipped), stacklevel=3)
    if trained.warning:
        warnings.warn(trained.warning, stacklevel=3)
    return trained.detector


def teach(
    source: Folder | Survey,
    *,
    masks: PathLike | None = None,
    model: Model | None = None,
    seed: int = 0,
    keep_worse: bool = False,
    progress: Progress = silent,
) -> Detector:
    """`model`, taught by a survey's reviews or by the outlines of the images below a folder.

    `masks` is the folder of the masks or LabelMe files. If teaching makes the model worse on
    held-back photographs, there is a warning, and `model` comes back unless `keep_worse` is set.
    """
    from .teaching import teacher

    if isinstance(source, Survey):
        lessons = lessons_of(source)
    else:
        lessons = lessons_among(_images(source).paths, masks)
    return _handed_on(teacher.teach(lessons, detector_named(model), seed, progress), keep_worse)


def train(
    folder: Folder,
    *,
    recipe: str | Recipe = "default",
    labels: Meanings | None = None,
    keep_worse: bool = False,
    progress: Progress = silent,
    **settings: Any,
) -> Detector:
    """A detector trained on the images below `folder`, whose sub-folders are their labels.

    `labels` says what an unclear sub-folder holds: "cracked", "uncracked" or "ignored".
    `settings` replace fields of the recipe, such as `backbone`, `epochs` or `seed`. If training
    makes the built-in detector worse, there is a warning, and it comes back unless `keep_worse`.
    """
    from .detection import training

    images = _images(folder)
    recipe = recipe if isinstance(recipe, Recipe) else _chosen("recipe", recipe, RECIPES)
    truth, groups = images.training_truth(labels), source_photographs(images.names)
    trained = training.train(
        images.paths, truth, groups, replace(recipe, **settings), progress, labels
    )
    return _handed_on(trained, keep_worse)


def calibrate(
    model: Model,
    folder: Folder,
    *,
    rule: thresholds.Rule | None = None,
    labels: Meanings | None = None,
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
) -> Detector:
    """The detector with its threshold set on labelled images, by default by Youden's index."""
    detector, images = detector_named(model), _images(folder)
    labels = {**detector.labels, **(labels or {})}
    truth = images.training_truth(labels)
    scores = score(detector, images.paths, progress, run_options)
    _warn_of(scores.skipped)
    labelled = evidence_for_calibrating(detector, scores, truth)
    detector = thresholds.calibrate(detector, scores, labelled, rule or thresholds.Rule())
    return replace(detector, labels=remembered_meanings(labels))


def detect(
    folder: Folder,
    *,
    model: Model | None = None,
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
) -> dict[str, Prediction]:
    """Each image's score and verdict, by its path below `folder`. Unreadable ones are left out."""
    detector, images = detector_named(model), _images(folder)
    scores = score(detector, images.paths, progress, run_options)
    _warn_of(scores.skipped)
    predictions = map(
        Prediction, scores.values.tolist(), detector.is_cracked(scores.values).tolist()
    )
    rows = zip(images.names, predictions, scores.readable, strict=True)
    return {name: prediction for name, prediction, is_readable in rows if is_readable}


def cluster(
    folder: Folder,
    clusters: int = 20,
    *,
    network: str = "crack-focused",
    model: Model | None = None,
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
) -> dict[str, int]:
    """Each image's cluster, from 1, by its path below `folder`. Unreadable ones are left out."""
    from .exploration.clustering import Cut, ward
    from .exploration.embedding import default_focus, embed, embedder_for

    images = _images(folder)
    if clusters < 1:
        raise CrackError("There must be at least one cluster.")
    try:
        truth = images.truth()
    except UnclearLabels:  # sub-folders need not be labels
        truth = np.full(len(images.names), np.nan)
    focus = detector_named(model) if model else default_focus(network, images.paths, truth)
    found = embed(embedder_for(network, focus), images.paths, part(progress, 0, 0.9), run_options)
    if not len(found.rows):
        raise CrackError(describe_skipped(found.skipped))
    _warn_of(found.skipped)
    numbers = ward(found.vectors, "cosine", part(progress, 0.9, 1)).cut(Cut(clusters)) + 1
    return dict(zip(images.subset(found.rows).names, numbers.tolist(), strict=True))
