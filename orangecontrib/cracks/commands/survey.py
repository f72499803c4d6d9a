"""The commands that make surveys or work on them, and `card`. Each gives the exit status."""

import filecmp
import sys
from argparse import Namespace
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

from .. import api
from ..detection.builtin import detector_named
from ..errors import CrackError
from ..files import write_csv
from ..imaging.folders import find_images
from ..progress import part
from ..reporting import changes
from ..reporting.export import PAGE, SHEETS, claim_folder, export, write_results
from ..reporting.mosaics import total_text
from ..survey import merging
from ..survey.document import Heading, Survey
from ..survey.standards import USUAL_STANDARD
from ..survey.survey_file import FILE_NAME, open_survey, read_survey, survey_path
from ..wording import counted
from . import console, inputs, outputs

LISTED = 10
DISAGREEMENTS = "disagreements.csv"


def print_summary(survey: Survey) -> None:
    """Prints the counts of verdicts, and of the photographs with and without a scale."""
    photos, counts = survey.assessed.values(), survey.verdict_counts()
    print("Photographs:", ", ".join(f"{count} {text}" for text, count in counts.items()) + ".")
    if possible := sum(len(photo.possible) for photo in photos):
        print(f"Possible cracks, dashed in the report and left out of cracks.csv: {possible}.")
    if scaled := Counter(photo.scale.source for photo in photos if photo.scale):
        sources = ", ".join(f"{count} ({source})" for source, count in scaled.items())
        print(f"Scales applied: {sources}.")
    for why, count in Counter(p.no_scale for p in photos if not p.scale).most_common(LISTED):
        print(f"No scale for {count}, so sizes are in pixels only: {why or 'none was given'}.")


def _print_missing(survey: Survey) -> int:
    """Gives the exit status."""
    for text in survey.missing_texts():
        print(f"Could not check {text}.", file=sys.stderr)
    if not survey.missing:
        return 0
    print("If they have moved, name their folder with --photographs.", file=sys.stderr)
    return outputs.SOME_SKIPPED


def inspect(options: Namespace) -> int:
    detector, folder = detector_named(options.model), find_images(options.folder)
    inputs.weights_file(options)
    earlier = read_survey(options.reviews) if options.reviews else None
    read = [options.scales, options.model, options.reviews and survey_path(options.reviews)]
    for name in (*SHEETS, PAGE, FILE_NAME, "skipped.csv"):
        outputs.check_output_file(options.output / name, read)
    claim_folder(options.output, {})
    with outputs.surveying(options) as run_options, console.progress_bar() as progress:
        survey = api.inspect(
            folder,
            model=detector,
            mm_per_pixel=options.mm_per_pixel,
            distance_m=options.distance_m,
            scales=options.scales,
            standard=options.standard or USUAL_STANDARD,
            limits=options.limit or (),
            unit="in" if options.inches else "mm",
            structure=options.structure,
            inspector=options.inspector,
            date=options.date,
            reviews=earlier,
            progress=part(progress, 0, 0.85),
            run_options=run_options,
        )
        export(survey, options.output, part(progress, 0.85, 1))
    print_summary(survey)
    if earlier and (unused := len(earlier.reviews) - len(survey.reviews)):
        print(f"{counted(unused, 'review fits', 'reviews fit')} none of these.", file=sys.stderr)
    return outputs.finish(folder, survey.skipped, options.output)


def _as_asked(survey: Survey, options: Namespace) -> Survey:
    """The survey with the heading, limits and unit that the options give, if they give any."""
    standard = survey.criteria.standard
    if options.standard or options.limit:
        limits_unit = "in" if options.inches else "mm"  # whatever unit the survey shows
        standard = api.criteria_for(options.standard, options.limit or (), limits_unit).standard
    unit = "in" if options.inches else survey.criteria.unit
    criteria = replace(survey.criteria, standard=standard, unit=unit)
    fields = {name: getattr(options, name) or text for name, text in asdict(survey.heading).items()}
    return replace(survey.graded_by(criteria), heading=Heading(**fields))


def _check_report_folder(survey: Survey, path: Path, folder: Path) -> None:
    for name in (*SHEETS, PAGE):
        outputs.check_output_file(folder / name, [path])
    if not (beside := folder / FILE_NAME).exists():
        return
    if not filecmp.cmp(path, beside):
        raise CrackError(f"{folder} holds the results of another survey. Choose another folder.")
    if survey.missing and (folder / PAGE).exists():
        raise CrackError(
            f"{counted(len(survey.missing), 'photograph is', 'photographs are')} missing, so "
            f"{folder / PAGE} would lose pictures. Give --photographs, or choose another folder."
        )


def report(options: Namespace) -> int:
    with console.progress_bar() as progress:
        survey = open_survey(options.survey, options.photographs, part(progress, 0, 0.2))
        _check_report_folder(survey, survey_path(options.survey), options.output)
        survey = write_results(_as_asked(survey, options), options.output, part(progress, 0.2, 1))
    print_summary(survey)
    return _print_missing(survey)


def merge(options: Namespace) -> int:
    paths = list(map(survey_path, (options.survey, *options.others)))
    with console.progress_bar() as progress:
        surveys = [open_survey(path, options.photographs, part(progress, 0, 0.2)) for path in paths]
        for name in (*SHEETS, PAGE, FILE_NAME, DISAGREEMENTS):
            outputs.check_output_file(options.output / name, paths)
        merged = merging.merge(*surveys, progress=part(progress, 0.2, 0.3))
        survey = export(merged.survey, options.output, part(progress, 0.3, 1))
    write_csv(options.output / DISAGREEMENTS, ("image", "disagreement"), merged.disagreements)
    print_summary(survey)
    print(f"Disagreements, listed in {DISAGREEMENTS}: {len(merged.disagreements)}.")
    return _print_missing(survey)


def mosaic(options: Namespace) -> int:
    path = survey_path(options.survey)
    with console.progress_bar() as progress:
        survey = open_survey(path, options.photographs, part(progress, 0, 0.05))
        for name in (*SHEETS, PAGE, FILE_NAME):
            outputs.check_output_file(options.output / name, [path])
        survey = api.mosaic(survey, progress=part(progress, 0.05, 0.7))
        survey = export(survey, options.output, part(progress, 0.7, 1))
    print_summary(survey)
    for each, cracks in survey.whole_cracks.items():
        photographs, total = counted(len(each.placements), "photograph"), total_text(each, survey)
        print(f"{each.name}: {photographs}, {counted(len(cracks), 'crack')}, {total} in all.")
    print(f"In no mosaic, with the reason in mosaics.csv: {len(survey.apart)}.")
    return _print_missing(survey)


def compare(options: Namespace) -> int:
    paths = survey_path(options.earlier), survey_path(options.survey)
    with console.progress_bar() as progress:
        earlier, later = (
            open_survey(p, options.photographs, part(progress, 0, 0.05)) for p in paths
        )
        for name in (*SHEETS, PAGE, FILE_NAME, changes.TABLE, changes.PAGE):
            outputs.check_output_file(options.output / name, paths)
        found = api.compare(earlier, later, progress=part(progress, 0.05, 0.7))
        api.export_changes(found, options.output, part(progress, 0.7, 1))
    print("Cracks:", ", ".join(f"{n} {change}" for change, n in found.counts().items()) + ".")
    if found.is_reversed:
        print("The earlier photographs were taken after the later ones.", file=sys.stderr)
    olds, news = map(len, found.unpaired())
    print(f"Photographs that the other visit does not show: {olds} earlier, {news} later.")
    return max(_print_missing(earlier), _print_missing(later))


def card(options: Namespace) -> int:
    from ..imaging.card_page import save_card

    outputs.check_output_file(options.output, [])
    save_card(options.output)
    print(f"Wrote {options.output}. Print it at its actual size, and check its ruler.")
    return 0
