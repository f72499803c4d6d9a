"""`demo`: what the tutorials do, on the generated sample."""

from argparse import Namespace

import numpy as np

from .. import api
from ..detection.heatmaps import export_overlays
from ..detection.metrics import evidence_for_calibrating
from ..detection.model_file import save_detector
from ..detection.scoring import score
from ..detection.thresholds import calibrate
from ..detection.training import train
from ..exploration.embedding import embed, embedder_for
from ..files import picture_folder
from ..imaging.folders import find_images
from ..imaging.sdnet import source_photographs
from ..imaging.splits import CALIBRATION, TEST, TRAINING, split
from ..synthetic.sample_site import MM_PER_PIXEL, site_folder
from ..synthetic.samples import sample_folder
from . import console, inputs
from .detection import print_test, write_results
from .exploration import write_clusters
from .survey import print_summary


def demo(options: Namespace) -> int:
    inputs.weights_file(options)
    heatmaps = picture_folder(options.output / "heatmaps")
    print("These images are generated: the figures below prove nothing about real concrete.")
    with console.progress_bar() as progress:
        samples = find_images(sample_folder(progress))
    parts = split(samples.names, samples.truth(), source_photographs(samples.names))
    training, calibration, test = (
        samples.subset(np.flatnonzero(parts == part)) for part in (TRAINING, CALIBRATION, TEST)
    )
    run_options = inputs.run_options_of(options)
    with console.progress_bar() as progress:
        groups = source_photographs(training.names)
        detector = train(training.paths, training.truth(), groups, progress=progress).detector
        scores = score(detector, calibration.paths, progress, run_options)
        labelled = evidence_for_calibrating(detector, scores, calibration.truth())
        detector = calibrate(detector, scores, labelled)
        scores = export_overlays(
            detector, test.paths, heatmaps, test.root, progress=progress, run_options=run_options
        )
    save_detector(detector, options.output / "detector.fcdd")
    write_results(detector, test, scores, options.output)
    print_test(detector, scores, test.truth())
    with console.progress_bar() as progress:
        embedder = embedder_for()
        found = embed(embedder, samples.paths, progress, run_options)
    write_clusters(
        samples, samples.truth(), embedder, found, options.output, run_options=run_options
    )
    with console.progress_bar() as progress:
        survey = api.inspect(
            site_folder(progress),
            mm_per_pixel=MM_PER_PIXEL,
            structure="Generated bridge",
            progress=progress,
            run_options=run_options,
        )
        api.export(survey, options.output, progress)
    print_summary(survey)
    print(f"The results are in {options.output}.")
    return 0
