"""`calibrate` and `detect`."""

import sys
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..detection import thresholds
from ..detection.builtin import detector_named
from ..detection.detector import Detector
from ..detection.heatmaps import export_overlays
from ..detection.metrics import describe_seen, evidence_for_calibrating, evidence_for_testing
from ..detection.model_file import save_detector
from ..detection.scoring import Scores, score, size_warning
from ..files import write_csv
from ..imaging.folders import ImageFolder, find_images
from ..imaging.labels import CRACKED, SOUND, UnclearLabels, remembered_meanings
from ..wording import counted
from . import console, inputs, outputs


def _rule(options: Namespace) -> thresholds.Rule:
    if options.max_false_alarms is not None:
        return thresholds.Rule("false-alarms", options.max_false_alarms)
    if options.max_misses is not None:
        return thresholds.Rule("misses", options.max_misses)
    return thresholds.Rule("f1" if options.best_f1 else "youden")


def calibrate(options: Namespace) -> int:
    detector, folder = detector_named(options.model), find_images(options.folder)
    meanings = {**detector.labels, **inputs.chosen_meanings(options, folder)}
    truth = inputs.truth_of(folder, meanings)
    inputs.weights_file(options)
    outputs.check_output_file(options.output, [options.model, *folder.paths])
    with console.progress_bar() as progress:
        scores = score(detector, folder.paths, progress, inputs.run_options_of(options))
    status = outputs.finish(folder, scores.skipped, options.output)
    labelled = evidence_for_calibrating(detector, scores, truth)
    if labelled.seen:
        print(describe_seen(labelled.seen, len(labelled.rows), detector))
    detector = thresholds.calibrate(detector, scores, labelled, _rule(options))
    save_detector(replace(detector, labels=remembered_meanings(meanings)), options.output)
    print(f"Threshold {detector.threshold:.3g}: {detector.threshold_rule}.")
    console.print_figures(labelled.estimates(detector.threshold))
    console.print_certainty(labelled.cracked)
    return status


def write_results(detector: Detector, folder: ImageFolder, scores: Scores, output: Path) -> None:
    """Writes results.csv into `output`, and prints the count of cracked images."""
    called = detector.is_cracked(scores.values)
    rows = zip(folder.names, scores.values.tolist(), np.where(called, CRACKED, SOUND), strict=True)
    readable = (row for row in rows if not np.isnan(row[1]))
    write_csv(output / "results.csv", ("image", "score", "prediction"), readable)
    print(f"Called {called.sum()} of {counted(scores.readable.sum(), 'image')} cracked.")
    if warning := size_warning(detector, scores):
        print(warning, file=sys.stderr)


def print_test(detector: Detector, scores: Scores, truth: np.ndarray) -> None:
    """Prints the figures on the labelled images that the detector has not seen."""
    labelled = evidence_for_testing(detector, scores, truth)
    if labelled.seen:
        print(describe_seen(labelled.seen, len(labelled.rows), detector))
    if len(labelled.rows):
        print(f"On {counted(len(labelled.rows), 'labelled image')}: ", end="")
        console.print_figures(labelled.estimates(detector.threshold))
        console.print_certainty(labelled.cracked)


def detect(options: Namespace) -> int:
    detector, folder = detector_named(options.model), find_images(options.folder)
    meanings = {**detector.labels, **inputs.chosen_meanings(options, folder)}
    inputs.weights_file(options)
    run = score
    if options.heatmaps:
        run = partial(export_overlays, folder=options.output / "heatmaps", root=folder.root)
    with outputs.surveying(options) as run_options:
        with console.progress_bar() as progress:
            scores = run(detector, folder.paths, progress=progress, run_options=run_options)
        write_results(detector, folder, scores, options.output)
    with suppress(UnclearLabels):  # sub-folders need not be labels
        print_test(detector, scores, folder.truth(meanings))
    return outputs.finish(folder, scores.skipped, options.output)
