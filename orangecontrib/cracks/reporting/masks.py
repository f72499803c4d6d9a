"""Each photograph's mask of cracks, as its review leaves it."""

import os
from pathlib import PureWindowsPath

import numpy as np
from PIL import Image, ImageDraw

from ..files import PathLike
from ..imaging.picture_files import PictureFiles
from ..measuring.cracks import Crack
from ..measuring.findings import Findings
from ..measuring.masks import keep_nearest
from ..progress import Progress, Step, silent
from ..survey.assessment import Assessment
from ..survey.document import Survey
from ..survey.locating import folder_of
from ..survey.reshaping import parts_of


def _is_in_mask(crack: Crack, findings: Findings) -> bool:
    """The network's mask holds neither what the user drew, nor what was only possible."""
    first = crack.stations[0]
    return crack.is_found and not any((line.stations == first).any() for line in findings.possible)


def mask_of(photo: Assessment) -> Image.Image:
    """A picture of the photograph's size: 255 on the cracks that its review leaves, else 0."""
    found, kept = photo.findings.cracks, parts_of(*(graded.crack for graded in photo.cracks))
    mask = photo.findings.mask()
    if not set(found) <= set(kept):
        stations = np.concatenate([crack.stations for crack in found])
        left = np.concatenate([stations[:0], *(crack.stations for crack in kept)])
        points = np.column_stack([stations["x"], stations["y"], stations["width"] + 2])
        keep_nearest(mask, points, np.isin(stations, left))
    picture = Image.fromarray(mask.view(np.uint8) * np.uint8(255))
    for crack in (crack for crack in kept if not _is_in_mask(crack, photo.findings)):
        for line in crack.lines:
            width = max(round(crack.mean_width), 2)
            ImageDraw.Draw(picture).line(line.ravel().tolist(), 255, width, "curve")
    if regions := photo.review.regions:
        picture.paste(0, mask=regions.picture(photo.findings.shape))
    return picture


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # which has the most ways out of a folder
    return bool(path.name) and not path.anchor and ".." not in path.parts


def write_masks(survey: Survey, folder: PathLike, progress: Progress = silent) -> None:
    """Writes `folder/<photograph's name>.png` for each assessed photograph."""
    photos = list(survey.assessed.values())
    names, root = [photo.photograph.name for photo in photos], os.curdir
    if len(set(names)) < len(names) or not all(map(_stays_inside, names)):
        names, root = [photo.photograph.path for photo in photos], folder_of(survey)
    files = PictureFiles(folder, root, names, ".png")
    for number, (name, photo) in enumerate(zip(names, photos, strict=True)):
        progress(Step(number / len(photos), "Writing the masks"))
        files.save(name, mask_of(photo), compress_level=1)
