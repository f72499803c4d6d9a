"""Split, train, calibrate and test, on an ImageNet backbone. Prints each run, then the means."""

from dataclasses import replace

import numpy as np
from datasets import SURFACES, Images, parser

from orangecontrib.cracks.commands.evaluation import USUAL_BACKBONES
from orangecontrib.cracks.detection.metrics import evidence_for_calibrating, evidence_for_testing
from orangecontrib.cracks.detection.recipes import RECIPES
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.detection.thresholds import calibrate
from orangecontrib.cracks.detection.training import train
from orangecontrib.cracks.execution.runner import UNCACHED
from orangecontrib.cracks.imaging.splits import CALIBRATION, TEST, TRAINING, SplitPlan, split
from orangecontrib.cracks.networks.frozen import sharing_features

SOUND = {"metu": (248, 99, 150), **dict.fromkeys(SURFACES, (340, 134, 205))}


def run(images, name, recipe, cracks, options):
    plan = SplitPlan(SOUND[name], counts=True, training_cracks=cracks, seed=recipe.seed)
    parts = split(images.paths.tolist(), images.truth, images.photographs.tolist(), plan)
    training, calibration = parts == TRAINING, parts == CALIBRATION
    test = (parts == TEST) & (images.tuning == options.tuning)
    truth = images.truth
    groups = images.photographs[training].tolist()
    first = train(images.paths[training], truth[training], groups, recipe).new
    scores = score(first, images.paths[calibration], run_options=UNCACHED)
    detector = calibrate(first, scores, evidence_for_calibrating(first, scores, truth[calibration]))
    scores = score(detector, images.paths[test], run_options=UNCACHED)
    labelled = evidence_for_testing(detector, scores, truth[test])
    after, before = (labelled.confusion(d.threshold) for d in (detector, first))
    return {
        "AUC": labelled.auc,
        "accuracy": after.accuracy,
        "recall": after.recall,
        "false alarms": after.false_alarm_rate,
        "threshold": detector.threshold,
        "uncalibrated recall": before.recall,
        "uncalibrated false alarms": before.false_alarm_rate,
        "tested": len(labelled.rows),
    }


def show(title, figures):
    print(title, ", ".join(f"{name} {value:.4g}" for name, value in figures.items()), flush=True)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--sets", nargs="+", default=list(SOUND), choices=list(SOUND))
    arguments.add_argument("--recipe", default="default", choices=list(RECIPES))
    arguments.add_argument("--cracks", nargs="+", type=int, default=[0, 22])
    arguments.add_argument("--splits", type=int, default=5)
    arguments.add_argument("--tuning", action="store_true", help="test on the tuning photographs")
    options = arguments.parse_args()
    recipe = replace(RECIPES[options.recipe], backbone=USUAL_BACKBONES[options.recipe])
    for name in options.sets:
        images, features = Images(options.data, name), {}
        for cracks in options.cracks:
            runs = []
            for seed in range(options.splits):
                with sharing_features(features):
                    runs.append(run(images, name, replace(recipe, seed=seed), cracks, options))
                show(f"  {name}, {cracks} cracks, split {seed}:", runs[-1])
            means = {figure: np.mean([r[figure] for r in runs]) for figure in runs[0]}
            show(
                f"{name}, {cracks} cracks, mean:",
                {**means, "AUC spread": np.std([r["AUC"] for r in runs])},
            )


if __name__ == "__main__":
    main()
