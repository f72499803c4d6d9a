"""`inspect`."""

from argparse import Namespace
from collections import Counter
from dataclasses import replace
from datetime import date

from ..imaging.folders import find_images
from ..reporting.export import export
from ..reporting.report import Heading
from ..survey.assessment import Criteria, verdict_counts
from ..survey.inspection import Inspection, photographs_in
from ..survey.scales import KINDS, ScaleInput
from ..survey.scales_file import read_scales
from ..survey.standards import STANDARDS, own_standard
from . import console, inputs, outputs

SHEETS = ("cracks.csv", "images.csv", "skipped.csv")
LISTED = 10


def print_summary(inspection: Inspection) -> None:
    photos = inspection.assessed.values()
    counts = verdict_counts(photos)
    print("Photographs:", ", ".join(f"{count} {text}" for text, count in counts.items()) + ".")
    if possible := sum(len(photo.possible) for photo in photos):
        print(f"Possible cracks, dashed in the report and left out of cracks.csv: {possible}.")
    if scaled := Counter(
        p.photograph.scale.source for p in photos if p.scale and p.photograph.scale
    ):
        sources = ", ".join(f"{count} ({source})" for source, count in scaled.items())
        print(f"Scales applied: {sources}.")
    for why, count in Counter(p.no_scale for p in photos if not p.scale).most_common(LISTED):
        print(f"No scale for {count}, so sizes are in pixels only: {why or 'none was given'}.")


def inspect(options: Namespace) -> int:
    detector, folder = inputs.detector_named(options.model), find_images(options.folder)
    inputs.weights_file(options)
    unit = "in" if options.inches else "mm"
    standard = own_standard(options.limit, unit) if options.limit else STANDARDS[options.standard]
    own = read_scales(options.scales, folder.names, folder.root.name) if options.scales else {}
    given = ((kind, getattr(options, kind)) for kind in KINDS)
    common = next(
        (ScaleInput(kind, value, "given for all") for kind, value in given if value), None
    )
    photographs = [
        replace(photograph, scale=own.get(photograph.name, common))
        for photograph in photographs_in(folder.root, folder.names)
    ]
    for sheet in SHEETS:
        outputs.check_output_file(options.output / sheet, [options.scales])
    heading = Heading(
        options.structure or folder.root.name, options.inspector, options.date or str(date.today())
    )
    with outputs.surveying(options) as run_options, console.progress_bar() as progress:
        inspection = export(
            detector,
            photographs,
            folder.root,
            options.output,
            Criteria(standard, unit),
            heading=heading,
            progress=progress,
            run_options=run_options,
        )
    print_summary(inspection)
    return outputs.finish(folder, inspection.skipped, options.output)
