"""Gao et al.'s experiment: split, train, calibrate and test, several times over."""

import csv
import hashlib
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import CrackError
from ..execution.runner import UNCACHED
from ..files import replacing, write_csv
from ..imaging.folders import ImageFolder
from ..imaging.labels import CRACKED, SOUND
from ..imaging.reading import Skipped, hashes_of
from ..imaging.sdnet import source_photographs
from ..imaging.splits import CALIBRATION, PARTS, TEST, TRAINING, SplitPlan, split
from ..networks.frozen import sharing_features
from ..networks.probing import best_device
from ..progress import Progress, part, silent
from .detector import Detector
from .intervals import Estimate
from .metrics import LabelledScores, evidence_for_calibrating, evidence_for_testing
from .model_file import save_detector
from .recipes import Recipe
from .scoring import score
from .thresholds import calibrate
from .training import described, train, versions

TIMED_IMAGES, TIMED_SECONDS = 40, 2


@dataclass(frozen=True)
class Trial:
    """The settings of one run. The recipe and the split share one seed.

    With `by_photograph`, the tiles of a source photograph stay in one set.
    """

    recipe: Recipe
    plan: SplitPlan
    by_photograph: bool

    @property
    def variant(self) -> str:
        """A title that all repeats of these settings share."""
        cracks = self.plan.training_cracks
        real = "a few" if cracks is None else cracks
        return f"{self.recipe.name} recipe, {self.recipe.backbone}, {real} real cracks"

    @property
    def file_name(self) -> str:
        """The name, without a suffix, of the files that the run writes."""
        words = (self.recipe.name, self.recipe.backbone, self.plan.training_cracks, self.plan.seed)
        return "-".join(str(word) for word in words if word is not None).replace(":", "_")

    @property
    def settings(self) -> dict[str, object]:
        """The settings as plain values, for the run's JSON record."""
        return {
            **described(self.recipe),
            "split": asdict(self.plan),
            "by_photograph": self.by_photograph,
        }


@dataclass(frozen=True)
class Run:
    """The result of one trial. `test` has its test set's scores, and `model` its file if kept."""

    trial: Trial
    figures: dict[str, float]
    skipped: list[Skipped]
    model: Path | None
    test: LabelledScores

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The test set's figures with their confidence intervals, by name."""
        return self.test.estimates(self.figures["Threshold"])


def trials_of(
    recipes: Sequence[Recipe], plans: Sequence[SplitPlan], repeats: int, by_photograph: bool = True
) -> list[Trial]:
    """`repeats` trials for each pair of a recipe and a plan. All recipes get the same splits."""
    return [
        Trial(replace(recipe, seed=plan.seed + n), replace(plan, seed=plan.seed + n), by_photograph)
        for recipe in recipes
        for plan in plans
        for n in range(repeats)
    ]


def _milliseconds_an_image(detector: Detector, paths: Sequence[str]) -> float:
    with sharing_features(None):
        start, count = time.perf_counter(), 0
        while count < min(len(paths), TIMED_IMAGES) and time.perf_counter() < start + TIMED_SECONDS:
            count += len(score(detector, paths[count : count + 10], run_options=UNCACHED).values)
        return (time.perf_counter() - start) * 1000 / count


def _figures(
    detector: Detector, calibration: LabelledScores, test: LabelledScores
) -> dict[str, float]:
    return {
        "Threshold": detector.threshold,
        **test.figures(detector.threshold),
        "False alarms": test.confusion(detector.threshold).false_alarm_rate,
        "Calibration AUC": calibration.auc,
        "Calibration Youden": calibration.confusion(detector.threshold).youden,
        "Training sound": detector.training["sound_images"],
        "Training cracked": detector.training["cracked_images"],
        "Calibration images": len(calibration.rows),
        "Test sound": int((~test.cracked).sum()),
        "Test cracked": int(test.cracked.sum()),
        "Left out as seen": calibration.seen + test.seen,
    }


def _run(
    trial: Trial, images: ImageFolder, truth: np.ndarray, sheet: Path, progress: Progress
) -> tuple[Detector, dict[str, float], list[Skipped]]:
    """Split, train, calibrate and test once, and write each image's set and score to `sheet`."""
    groups = source_photographs(images.names) if trial.by_photograph else [None] * len(truth)
    parts, paths = split(images.names, truth, groups, trial.plan), np.array(images.paths, object)
    rows = {which: np.flatnonzero(parts == which) for which in (TRAINING, CALIBRATION, TEST)}
    for which in (CALIBRATION, TEST):
        if set(truth[rows[which]]) != {0, 1}:
            raise CrackError(
                f"There are too few images to give the {PARTS[which]} set both classes."
            )
    training, start = rows[TRAINING], time.perf_counter()
    groups = [groups[row] for row in training]
    trained = train(
        paths[training].tolist(), truth[training], groups, trial.recipe, part(progress, 0, 0.7)
    )
    seconds, detector = time.perf_counter() - start, trained.new

    scores = score(detector, paths[rows[CALIBRATION]].tolist(), part(progress, 0.7, 0.8), UNCACHED)
    calibration = evidence_for_calibrating(detector, scores, truth[rows[CALIBRATION]])
    detector = calibrate(detector, scores, calibration)
    tested = score(detector, paths[rows[TEST]].tolist(), part(progress, 0.8, 1), UNCACHED)
    test = evidence_for_testing(detector, tested, truth[rows[TEST]])
    speed = _milliseconds_an_image(detector, paths[rows[TEST]].tolist())

    counted = dict(zip(rows[CALIBRATION][calibration.rows], calibration.scores, strict=True))
    counted.update(zip(rows[TEST][test.rows], test.scores, strict=True))
    lines = (
        (images.names[row], PARTS[parts[row]], CRACKED if truth[row] else SOUND, counted.get(row))
        for row in np.flatnonzero(parts >= 0)
    )
    write_csv(sheet, ("image", "set", "label", "score"), lines)
    skipped = [
        replace(item, index=int(rows[which][item.index]))
        for which, result in ((TRAINING, trained), (CALIBRATION, scores), (TEST, tested))
        for item in result.skipped  # type: ignore[attr-defined]
    ]
    figures = {"Training s": seconds, **_figures(detector, calibration, test), "ms an image": speed}
    return detector, figures, skipped


def run_trials(
    trials: Sequence[Trial],
    images: ImageFolder,
    truth: np.ndarray,
    folder: Path,
    keep_models: bool = False,
    progress: Progress = silent,
) -> Iterator[Run]:
    """Run the trials in turn, writing the split, scores and figures of each to `folder`.

    A trial that `folder` already holds, for the same data, device and versions, is read back.
    """
    hashes = list(map(str, hashes_of(images.paths, part(progress, 0, 0))))
    data = hashlib.sha256(repr((images.names, hashes, truth.tolist())).encode()).hexdigest()
    feature_stores: dict[object, dict[Any, Any]] = {}
    for number, trial in enumerate(trials):
        record, sheet, model = (
            folder / f"{trial.file_name}.{end}" for end in ("json", "csv", "fcdd")
        )
        settings = {
            **trial.settings,
            "data": data,
            "device": str(best_device()),
            "versions": versions(),
        }
        settings = json.loads(json.dumps(settings))
        saved = _read(record)
        if (
            saved.get("settings") != settings
            or not sheet.exists()
            or (keep_models and not model.exists())
        ):
            for stale in (record, model):
                stale.unlink(missing_ok=True)
            feature_stores = {trial.recipe.backbone: feature_stores.get(trial.recipe.backbone, {})}
            within = part(progress, number / len(trials), (number + 1) / len(trials))
            with sharing_features(feature_stores[trial.recipe.backbone]):
                detector, figures, skipped = _run(trial, images, truth, sheet, within)
            if keep_models:
                save_detector(detector, model)
            saved = {
                "settings": settings,
                "figures": figures,
                "skipped": list(map(asdict, skipped)),
            }
            with replacing(record) as scratch:
                scratch.write_text(json.dumps(saved, indent=1))
        skipped = [Skipped(**item) for item in saved["skipped"]]
        yield Run(trial, saved["figures"], skipped, model if keep_models else None, _tested(sheet))


def _tested(sheet: Path) -> LabelledScores:
    """The test set's scores, read from a run's CSV file so that it need not be run again."""
    with sheet.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if row["set"] == PARTS[TEST] and row["score"]]
    scores = np.array([float(row["score"]) for row in rows])
    cracked = np.array([row["label"] == CRACKED for row in rows], bool)
    return LabelledScores(np.arange(len(rows)), scores, cracked, 0)


def _read(record: Path) -> dict[str, Any]:
    try:
        return json.loads(record.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def best_run(runs: Sequence[Run]) -> Run:
    """The run with the best calibration AUC, then Youden's J. Test figures play no part."""
    return max(runs, key=lambda r: (r.figures["Calibration AUC"], r.figures["Calibration Youden"]))
