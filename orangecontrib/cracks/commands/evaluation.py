"""`evaluate`."""

import shutil
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..detection.experiment import Run, best_run, run_trials, trials_of
from ..detection.intervals import Estimate
from ..detection.metrics import AUC, FALSE_ALARMS, describe_shortage
from ..detection.recipes import RECIPES
from ..errors import CrackError
from ..files import replacing, write_csv
from ..imaging.folders import find_images
from ..imaging.sdnet import source_photographs
from ..imaging.splits import SplitPlan
from ..wording import counted
from . import console, inputs, outputs

# The built-in network has seen much of the public data that people evaluate on.
USUAL_BACKBONES = {"default": "general", "paper": "vgg16"}
FORMS = {
    "Training s": ".1f",
    "AUC": ".4f",
    "Threshold": ".3g",
    "Accuracy": ".2%",
    "Precision": ".2%",
    "Recall": ".2%",
    "F1": ".2%",
    "ms an image": ".1f",
}
INTERVAL_FORMS = {
    **{name: FORMS[name] for name in (AUC, "Accuracy", "Precision", "Recall", "F1")},
    FALSE_ALARMS: ".2%",
}


def _table(title: str, names: Iterable[str], rows: Sequence[tuple[str, list[str]]]) -> str:
    """Markdown that also reads well in a terminal."""
    cells = [[title, *names], *([name, *texts] for name, texts in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in cells)


def _interval_table(runs: Sequence[Run]) -> str:
    def cell(estimate: Estimate, form: str) -> str:
        _, low, high = estimate
        return f"{low:{form}} to {high:{form}}" if low == low else ""

    rows = [
        (
            f"seed {run.trial.plan.seed}",
            [cell(run.estimates[name], form) for name, form in INTERVAL_FORMS.items()],
        )
        for run in runs
    ]
    return _table("95 % interval", INTERVAL_FORMS, rows)


def _columns(run: Run) -> dict[str, object]:
    ends = {
        f"{name} {end}": getattr(run.estimates[name], end)
        for name in INTERVAL_FORMS
        for end in ("low", "high")
    }
    return {"variant": run.trial.variant, "seed": run.trial.plan.seed, **run.figures, **ends}


def _tables(runs: Sequence[Run]) -> str:
    text, summary = "", []
    for variant in dict.fromkeys(run.trial.variant for run in runs):
        own = [run for run in runs if run.trial.variant == variant]
        values = np.array([[run.figures[name] for name in FORMS] for run in own])
        numbers = {f"seed {run.trial.plan.seed}": row for run, row in zip(own, values, strict=True)}
        numbers["mean"] = values.mean(0)
        if len(own) > 1:
            numbers["SD"] = values.std(0, ddof=1)
        rows = {name: list(map(format, row, FORMS.values())) for name, row in numbers.items()}
        text += f"{variant}\n\n{_table('Run', FORMS, list(rows.items()))}\n{_interval_table(own)}\n"
        spreads = (rows[name] for name in ("mean", "SD") if name in rows)
        summary.append((variant, list(map(" ± ".join, zip(*spreads, strict=True)))))
    return text + (f"{_table('Mean ± SD', FORMS, summary)}\n" if len(summary) > 1 else "")


def evaluate(options: Namespace) -> int:
    folder = find_images(options.folder)
    truth = inputs.truth_of(folder, inputs.chosen_meanings(options, folder))
    if not {0, 1} <= set(truth):
        raise CrackError("Evaluating needs sub-folders of cracked and of uncracked images.")
    inputs.weights_file(options)
    recipes = [
        replace(
            RECIPES[name],
            backbone=backbone,
            stand_in=None,
            epochs=options.epochs or RECIPES[name].epochs,
        )
        for name in dict.fromkeys(options.recipe or ["default"])
        for backbone in dict.fromkeys(options.backbone or [USUAL_BACKBONES[name]])
    ]
    plan = SplitPlan(balanced=options.balanced, seed=options.seed)
    if options.uncracked_counts:
        plan = replace(plan, sound=tuple(options.uncracked_counts), counts=True)
    plans = [replace(plan, training_cracks=n) for n in dict.fromkeys(options.cracks or [None])]
    by_photograph = options.split == "photograph"
    if by_photograph and not any(source_photographs(folder.names)):
        print("The names show no source photographs, so each image is one.", file=sys.stderr)
    trials, output = trials_of(recipes, plans, options.repeats, by_photograph), options.output
    (output / "runs").mkdir(parents=True, exist_ok=True)
    with console.progress_bar() as progress:
        runs = list(run_trials(trials, folder, truth, output / "runs", options.keep_best, progress))

    text = (
        _tables(runs) + "Runs share features, so later ones train faster than a single run would.\n"
    )
    text += "An interval takes one run's test images as independent. The mean has none.\n"
    fewest = min((run.test.cracked for run in runs), key=lambda c: min(c.sum(), (~c).sum()))
    if shortage := describe_shortage(fewest):
        scope = "That is for the smallest test set, which gets only a part of the folder."
        print(shortage, scope, file=sys.stderr)
    if seen := max(run.figures["Left out as seen"] for run in runs):
        text += f"A run leaves out up to {counted(int(seen), 'image')} that its network had seen.\n"
    if (best := best_run(runs)).model:
        with replacing(output / "best.fcdd") as scratch:
            shutil.copyfile(best.model, scratch)
        text += f"best.fcdd is {best.trial.file_name}, which did best on calibration.\n"
    columns = [_columns(run) for run in runs]
    write_csv(output / "runs.csv", list(columns[0]), (list(row.values()) for row in columns))
    with replacing(output / "table.md") as scratch:
        scratch.write_text(text, encoding="utf-8")
    print(text, end="")
    skipped = {item.index: item for run in runs for item in run.skipped}
    return outputs.finish(folder, [skipped[index] for index in sorted(skipped)], output)
