"""`train` and `outlines`. Each gives the exit status."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from ..detection.builtin import detector_named
from ..detection.comparison import Trained
from ..detection.model_file import save_detector
from ..detection.recipes import DEFAULT, RECIPES
from ..detection.stand_in import REASON, stand_in_recipe
from ..errors import CrackError
from ..imaging.folders import ImageFolder, find_images
from ..imaging.labels import recognise
from ..imaging.reading import Skipped
from ..imaging.sdnet import source_photographs
from ..progress import part
from ..survey.survey_file import open_survey, survey_path
from ..teaching.exporting import export_outlines
from ..teaching.lessons import Lesson
from ..teaching.outline_files import lessons_among
from ..teaching.reviews import lessons_of
from ..wording import counted, of_each_class
from . import console, inputs, outputs

FOR_LABELS = ("cracked", "uncracked", "ignore", "backbone", "epochs", "weights")


def _label_option(options: Namespace) -> str | None:
    """The name of a given option that suits only training on labelled images."""
    given = (name for name in FOR_LABELS if getattr(options, name))
    return "recipe" if options.recipe != DEFAULT.name else next(given, None)


def _save(trained: Trained, options: Namespace) -> None:
    trained = replace(trained, keep_worse=options.keep_worse)
    save_detector(trained.detector, options.output)
    new, record = trained.new, trained.new.training
    images = of_each_class(record["sound_images"], record["cracked_images"])
    print(
        f"Trained on {images} in {record['seconds']} s.",
        f"Threshold {new.threshold:.3g}, {new.threshold_rule}.",
    )
    if trained.comparison:
        console.print_comparison(trained.comparison)
    if trained.warning:
        hint = f" {options.output} holds that one; --keep-worse overrules this."
        print(trained.warning + hint * trained.is_refused, file=sys.stderr)


def _print_skipped(skipped: Sequence[Skipped]) -> int:
    for item in skipped:
        print(f"Skipped {item.path}: {item.reason}", file=sys.stderr)
    return outputs.SOME_SKIPPED if skipped else 0


def _teach(lessons: Sequence[Lesson], options: Namespace) -> int:
    if name := _label_option(options):
        raise CrackError(f"--{name} does not apply to outlines or reviews.")
    start = detector_named(options.model)
    read = [str(file) for each in lessons for file in (each.path, *each.outline_files)]
    outputs.check_output_file(options.output, [options.model, survey_path(options.folder), *read])
    from ..teaching.teacher import teach

    with console.progress_bar() as progress:
        trained = teach(lessons, start, options.seed, progress)
    _save(trained, options)
    return _print_skipped(trained.skipped)


def _train_on_labels(folder: ImageFolder, options: Namespace) -> int:
    if options.model:
        raise CrackError("--model applies only to outlines or reviews, and none were found.")
    meanings = inputs.chosen_meanings(options, folder)
    truth = inputs.truth_of(folder, meanings)
    file = inputs.weights_file(options, allowed=True)
    outputs.check_output_file(options.output, [file, *folder.paths])
    asked = {name: getattr(options, name) for name in ("backbone", "epochs", "seed")}
    settings = {name: value for name, value in asked.items() if value is not None}
    recipe = replace(RECIPES[options.recipe], **settings, weights_file=file)
    if other := None if options.backbone else stand_in_recipe(recipe, folder.paths):
        print(f"{REASON} So the backbone is {other.backbone}; --backbone builtin overrules that.")
    recipe = replace(other or recipe, stand_in=None)  # settled, so training need not look again
    from ..detection import training

    with console.progress_bar() as progress:
        groups = source_photographs(folder.names)
        trained = training.train(folder.paths, truth, groups, recipe, progress, meanings)
    _save(trained, options)
    return outputs.finish(folder, trained.skipped, options.output)


def train(options: Namespace) -> int:
    source = options.folder
    is_survey = (
        source.suffix.casefold() == ".json" if source.is_file() else survey_path(source).is_file()
    )
    if is_survey and not options.masks and (source.is_file() or not _label_option(options)):
        with console.progress_bar() as progress:
            survey = open_survey(source, options.photographs, progress)
        return _teach(lessons_of(survey), options)
    folder = find_images(source)
    has_labels = _label_option(options) or any(map(recognise, set(folder.subfolders)))
    if (options.masks or not has_labels) and (
        lessons := lessons_among(folder.paths, options.masks)
    ):
        print(f"Found outlines for {counted(len(lessons), 'image')}; any others are left out.")
        return _teach(lessons, options)
    return _train_on_labels(folder, options)


def outlines(options: Namespace) -> int:
    with console.progress_bar() as progress:
        survey = open_survey(options.survey, options.photographs, part(progress, 0, 0.2))
        skipped = export_outlines(survey, options.output, part(progress, 0.2, 1))
    written = len(lessons_of(survey)) - len(skipped)
    print(f"Wrote the outlines of {counted(written, 'reviewed photograph')}.")
    return _print_skipped(skipped)
