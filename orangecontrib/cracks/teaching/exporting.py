"""A survey's reviewed photographs as a data set, with masks and with LabelMe files."""

import re
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from ..errors import CrackError, UnreadableImage
from ..files import PathLike, numbered_names, picture_folder, replacing
from ..imaging.reading import Skipped
from ..progress import Progress, Step, silent
from ..survey.document import Survey
from ..survey.locating import content_of
from .labelme import labelme_content
from .lessons import CRACK, IGNORED
from .outline_files import IGNORED_MASKS, IMAGES, JSON, MASKS, PNG
from .reviews import is_settled, outline_of

LONGEST_STEM = 60  # letters


def _stem_for(name: str, taken: set[str]) -> str:
    """A stem that every drive takes, which is added to `taken`."""
    plain = re.sub(r"[^\w ()-]", "_", name.removesuffix(PurePosixPath(name).suffix))
    stems = (path.name for path in numbered_names(Path(plain[-LONGEST_STEM:] or "_")))
    stem = next(stem for stem in stems if stem.casefold() not in taken)
    taken.add(stem.casefold())
    return stem


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def _write_mask(path: Path, mask: np.ndarray) -> None:
    with replacing(path) as scratch:
        Image.fromarray(mask * np.uint8(255)).save(scratch, compress_level=1)


def export_outlines(survey: Survey, folder: PathLike, progress: Progress = silent) -> list[Skipped]:
    """Writes a copy of each reviewed photograph, and its outlines, into a new or empty folder.

    Gives the photographs that are gone or changed, and so were left out.
    """
    reviewed = {index: photo for index, photo in survey.assessed.items() if is_settled(photo)}
    if not reviewed:
        raise CrackError("No photograph is marked as reviewed, so there are no outlines.")
    if Path(folder).is_dir() and any(Path(folder).iterdir()):  # outlines there may be edited ones
        raise CrackError(f"{folder} is not empty. Choose a new folder.")
    folder, skipped = picture_folder(folder), []
    taken: set[str] = set()
    for number, (index, photo) in enumerate(reviewed.items()):
        progress(Step(number / len(reviewed), "Writing the outlines"))
        try:
            content = content_of(survey, index)
        except UnreadableImage as error:
            skipped.append(Skipped(index, photo.photograph.path, str(error)))
            continue
        stem, labels = _stem_for(photo.photograph.name, taken), outline_of(photo).labels
        name = stem + re.sub(r"[^\w.].*", "", PurePosixPath(photo.photograph.path).suffix)
        if (ignored := labels == IGNORED).any():
            _write_mask(folder / IGNORED_MASKS / (stem + PNG), ignored)
        _write_mask(folder / MASKS / (stem + PNG), labels == CRACK)
        _write(folder / IMAGES / (stem + JSON), labelme_content(labels, name))
        _write(folder / IMAGES / name, content)
    return skipped
