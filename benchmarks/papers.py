"""Gao et al.'s Tables 4, 5, 8, 10 and 11, with their numbers of images, beside our default."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from datasets import Images, parser

from orangecontrib.cracks.detection.experiment import run_trials, trials_of
from orangecontrib.cracks.detection.recipes import DEFAULT, PAPER
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.imaging.splits import SplitPlan

# Uncracked images for training, calibration and test, and cracked ones for training.
COUNTS = {
    "wall": ((125, 50, 75), 4),
    "deck": ((340, 134, 205), 22),
    "pavement": ((425, 170, 254), 22),
}
FIGURES = ("AUC", "Accuracy", "Precision", "Recall", "F1")


def trials(surface, backbones, repeats):
    sound, cracks = COUNTS[surface]
    plan = SplitPlan(sound, counts=True, training_cracks=cracks, balanced=True)
    recipes = [replace(PAPER, backbone=name) for name in backbones]
    wanted = trials_of([replace(DEFAULT, backbone="general"), *recipes], [plan], repeats)
    if surface == "wall":  # their control group
        wanted += trials_of([PAPER], [replace(plan, training_cracks=0)], repeats)
    return wanted


def main():
    arguments = parser(__doc__)
    arguments.add_argument("work", type=Path, help="keeps the runs; none is done twice")
    arguments.add_argument("--surfaces", nargs="+", default=list(COUNTS), choices=list(COUNTS))
    arguments.add_argument("--backbones", nargs="+", default=["vgg16", "resnet18", "resnet34"])
    arguments.add_argument("--repeats", type=int, default=1)
    options = arguments.parse_args()
    for surface in options.surfaces:
        rows = np.flatnonzero(~Images(options.data, surface).tuning)
        folder = find_images(options.data / "sdnet2018" / surface).subset(rows)
        (work := options.work / surface).mkdir(parents=True, exist_ok=True)
        wanted = trials(surface, options.backbones, options.repeats)
        for run in run_trials(wanted, folder, folder.truth(), work):
            cells = ["{:.3f} ({:.3f} to {:.3f})".format(*run.estimates[name]) for name in FIGURES]
            print("|", " | ".join([surface, run.trial.variant, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
