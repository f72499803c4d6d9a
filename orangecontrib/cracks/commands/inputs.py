"""What a command's options name: labels, weights and the cache."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from ..errors import CrackError
from ..execution.runner import RunOptions
from ..imaging.folders import ImageFolder
from ..imaging.labels import CRACKED, IGNORED, SOUND, Meanings, UnclearLabels
from ..networks.weights import look_first_in

LABEL_HINT = "Name each with --cracked, --uncracked or --ignore."


def chosen_meanings(options: Namespace, folder: ImageFolder) -> dict[str, str]:
    """A sub-folder named in an option passes its meaning to those inside it."""
    named = {
        Path(name).as_posix(): meaning
        for names, meaning in (
            (options.cracked, CRACKED),
            (options.uncracked, SOUND),
            (options.ignore, IGNORED),
        )
        for name in names
    }
    subfolders, meanings = set(folder.subfolders), {}
    for name in sorted(named, key=len):
        inside = [s for s in subfolders if s == name or s.startswith(f"{name}/")]
        if not inside:
            raise CrackError(f"There are no images in a sub-folder '{name}' of {folder.root}.")
        meanings.update(dict.fromkeys(inside, named[name]))
    return meanings


def truth_of(folder: ImageFolder, meanings: Meanings) -> np.ndarray:
    """1 for cracked and 0 for uncracked. Unclear labels end in a hint at the options."""
    try:
        return folder.training_truth(meanings)
    except UnclearLabels as error:
        raise CrackError(f"{error} {LABEL_HINT}") from error


def run_options_of(options: Namespace) -> RunOptions:
    """The options for a command that neither resumes nor uses Dask."""
    return RunOptions(cache=not options.no_cache)


def weights_file(options: Namespace, allowed: bool = False) -> str | None:
    """Act on --weights: search a folder from now on, or return a file."""
    path = options.weights
    is_folder = path is not None and path.is_dir()
    look_first_in(path if is_folder else None)
    if path is None or is_folder:
        return None
    if not allowed:
        raise CrackError(f"There is no folder {path}.")
    return str(path)
