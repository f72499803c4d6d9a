"""`embed` and `cluster`."""

import sys
from argparse import Namespace
from pathlib import Path

import numpy as np

from ..detection.builtin import detector_named
from ..detection.detector import Detector
from ..detection.metrics import describe_seen
from ..detection.seen import has_seen
from ..detection.stand_in import REASON
from ..errors import CrackError
from ..execution.runner import CACHED, RunOptions
from ..exploration import embedding
from ..exploration.audit import SUSPECT, audit
from ..exploration.clustering import SAMPLE, Cut, ward
from ..exploration.embedding import (
    FOCUSED,
    Embedder,
    Embeddings,
    default_focus,
    embedder_for,
)
from ..exploration.neighbours import Distance
from ..exploration.profiles import separation
from ..files import replacing, write_csv
from ..imaging.folders import ImageFolder, find_images
from ..imaging.labels import CRACKED, SOUND, UnclearLabels
from ..imaging.reading import describe_skipped
from ..imaging.sdnet import source_photographs
from ..imaging.splits import balanced_sample
from ..wording import counted
from . import console, inputs, outputs


def _embedded(
    options: Namespace, folder: ImageFolder, run_options: RunOptions, focus: Detector | None = None
) -> tuple[Embedder, Embeddings]:
    if options.model and options.network not in FOCUSED:
        raise CrackError("Only the crack-focused network uses --model.")
    focus = detector_named(options.model) if options.model else focus
    embedder = embedder_for(options.network, focus, inputs.weights_file(options, allowed=True))
    with console.progress_bar() as progress:
        found = embedding.embed(embedder, folder.paths, progress, run_options)
    if not len(found.rows):
        raise CrackError(describe_skipped(found.skipped))
    return embedder, found


def embed(options: Namespace) -> int:
    folder = find_images(options.folder)
    outputs.check_output_file(options.output, [options.model, options.weights, *folder.paths])
    with outputs.surveying(options, to_file=True) as run_options:
        _, found = _embedded(options, folder, run_options)
        with replacing(options.output) as scratch, scratch.open("wb") as stream:
            np.savez(stream, image=folder.subset(found.rows).names, embedding=found.vectors)
    images, values = found.vectors.shape
    print(f"Embedded {counted(images, 'image')} as {values} values each.")
    return outputs.finish(folder, found.skipped, options.output)


def write_clusters(
    folder: ImageFolder,
    truth: np.ndarray,
    embedder: Embedder,
    found: Embeddings,
    output: Path,
    cut: Cut | None = None,
    distance: Distance = "cosine",
    run_options: RunOptions = CACHED,
) -> None:
    """Writes clusters.csv and, if there are labels, suspects.csv, and prints the figures."""
    folder, truth = folder.subset(found.rows), truth[found.rows]
    with console.progress_bar() as progress:
        tree = ward(found.vectors, distance, progress)
    clusters = tree.cut(cut or Cut())
    write_csv(
        output / "clusters.csv", ("image", "cluster"), zip(folder.names, clusters + 1, strict=True)
    )
    how = "" if tree.exact else f", by way of a sample of {SAMPLE:,}"
    print(
        f"Put {counted(len(clusters), 'image')} into {counted(clusters.max() + 1, 'cluster')}{how}."
    )
    (output / "suspects.csv").unlink(missing_ok=True)  # an earlier run's
    if np.isnan(truth).all():
        return

    groups = source_photographs(folder.names)
    focus = embedder.focus
    seen = has_seen(focus, folder.paths, found.hashes) if focus else np.zeros(len(truth), bool)
    labelled = ~np.isnan(truth)
    if focus and (count := int((seen & labelled).sum())):
        print(describe_seen(count, int(labelled.sum()) - count, focus))
    if figures := separation(clusters, np.where(seen, np.nan, truth), groups):
        for way, values in figures.estimates().items():
            print(f"{way}: ", end="")
            console.print_figures(values)
        console.print_certainty(figures.cracked)

    with console.progress_bar() as progress:
        checked = audit(folder.paths, found.vectors, truth, progress, run_options)
    if checked.unjudged:
        print(f"The labels were not checked. {checked.unjudged}", file=sys.stderr)
        return
    copies = checked.duplicates.groups
    rows = (
        (
            folder.names[row],
            checked.suspicion[row],
            CRACKED if truth[row] else SOUND,
            copies[row] + 1 or "",
        )
        for row in checked.ranked
    )
    write_csv(output / "suspects.csv", ("image", "suspicion", "label", "group_of_copies"), rows)
    suspects = counted(int((checked.suspicion > SUSPECT).sum()), "label is", "labels are")
    print(f"{suspects} more likely wrong than right.")


def cluster(options: Namespace) -> int:
    folder = find_images(options.folder)
    try:
        truth = folder.truth(inputs.chosen_meanings(options, folder))
    except UnclearLabels as error:
        print(f"No labels are used. {error} {inputs.LABEL_HINT}", file=sys.stderr)
        truth = np.full(len(folder.names), np.nan)
    if options.balanced:
        rows = balanced_sample(truth, options.balanced, abs(options.seed))
        folder, truth = folder.subset(rows), truth[rows]
    outputs.check_output_folder(options.output)
    run_options = inputs.run_options_of(options)
    if stand_in := None if options.model else default_focus(options.network, folder.paths, truth):
        print(f"{REASON} So ConvNeXt-T embeds them; --model builtin overrules that.")
    embedder, found = _embedded(options, folder, run_options, stand_in)
    cut = Cut(options.clusters, None if options.height is None else options.height * 100)
    write_clusters(
        folder, truth, embedder, found, options.output, cut, options.distance, run_options
    )
    return outputs.finish(folder, found.skipped, options.output)
