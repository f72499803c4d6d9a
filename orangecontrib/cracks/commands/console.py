"""What the commands share: progress bars, labels, weights and skipped files."""

import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..detection.builtin import BUILTIN, builtin_detector
from ..detection.detector import Detector
from ..detection.model_file import load_detector
from ..errors import CrackError
from ..files import SCRATCH, write_csv
from ..imaging.folders import ImageFolder
from ..imaging.labels import CRACKED, IGNORED, SOUND, Meanings, UnclearLabels
from ..imaging.reading import Skipped
from ..networks.jobs import Running
from ..networks.weights import FOLDER_VARIABLE
from ..progress import Progress, Step

SOME_SKIPPED = 3
LABEL_HINT = "Name each with --cracked, --sound or --ignore."


@contextmanager
def progress_bar() -> Iterator[Progress]:
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1, bar_format=layout, leave=False, disable=None, miniters=0) as bar:

        def progress(step: Step) -> None:
            if not bar.disable:
                bar.set_description_str(step.message, refresh=False)
                bar.update(min(step.fraction, 1) - bar.n)

        yield progress


def chosen_meanings(options: Namespace, folder: ImageFolder) -> dict[str, str]:
    """A sub-folder named in an option passes its meaning to those inside it."""
    said = {
        Path(name).as_posix(): meaning
        for names, meaning in (
            (options.cracked, CRACKED),
            (options.sound, SOUND),
            (options.ignore, IGNORED),
        )
        for name in names
    }
    subfolders, meanings = set(folder.subfolders), {}
    for name in sorted(said, key=len):
        inside = [s for s in subfolders if s == name or s.startswith(f"{name}/")]
        if not inside:
            raise CrackError(f"There are no images in a sub-folder '{name}' of {folder.root}.")
        meanings.update(dict.fromkeys(inside, said[name]))
    return meanings


def truth_of(folder: ImageFolder, meanings: Meanings) -> np.ndarray:
    """A folder without sub-folders holds sound images."""
    try:
        return folder.truth(meanings) if folder.is_labelled else np.zeros(len(folder.names))
    except UnclearLabels as error:
        raise CrackError(f"{error} {LABEL_HINT}") from error


def detector_named(model: Path | None) -> Detector:
    if model is None or (str(model) == BUILTIN and not model.is_file()):
        return builtin_detector()
    return load_detector(model)


def running_of(options: Namespace) -> Running:
    return Running(cache=not options.no_cache)


@contextmanager
def surveying(options: Namespace, to_file: bool = False) -> Iterator[Running]:
    """Results are saved beside the output as they come, until the block has succeeded."""
    folder = options.output.parent if to_file else options.output
    check_output_folder(folder)
    journal = folder / f".{options.output.name if to_file else 'results'}.unfinished"
    yield Running(not options.no_cache, journal, options.scheduler)
    halves = [] if to_file else folder.rglob(f"{SCRATCH}*")  # that a killed run was writing
    for path in (*(Path(f"{journal}{end}") for end in ("", "-wal", "-shm")), *halves):
        path.unlink(missing_ok=True)


def weights_file(options: Namespace, allowed: bool = False) -> str | None:
    """Act on --weights: search a folder from now on, or return a file."""
    path = options.weights
    if path is None:
        return None
    if path.is_dir():
        os.environ[FOLDER_VARIABLE] = str(path)
        return None
    if not allowed:
        raise CrackError(f"There is no folder {path}.")
    return str(path)


def check_output_file(path: Path, inputs: Sequence[str | Path | None]) -> None:
    """Fail before the work, not after it."""
    if path.is_dir():
        raise CrackError(f"{path} is a folder. Name a file.")
    if path.exists() and any(i and os.path.exists(i) and path.samefile(i) for i in inputs):
        raise CrackError(f"{path} is an input. Write to another file.")
    check_output_folder(path.parent)


def check_output_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise CrackError(f"Nothing can be written in {folder}: {error.strerror}.") from error


def print_figures(figures: Mapping[str, float]) -> None:
    print(", ".join(f"{name} {value:.3f}" for name, value in figures.items() if value == value))


def finish(folder: ImageFolder, skipped: Sequence[Skipped], output: Path) -> int:
    """List the skipped files in the output folder, or beside the output file."""
    listing = output / "skipped.csv" if output.is_dir() else output.with_suffix(".skipped.csv")
    if not skipped:
        listing.unlink(missing_ok=True)  # an earlier run's
        return 0
    rows = [(folder.names[item.index], item.reason) for item in skipped]
    write_csv(listing, ("image", "reason"), rows)
    for name, reason in rows:
        print(f"Skipped {name}: {reason}", file=sys.stderr)
    return SOME_SKIPPED
