"""Finding each image's mask or LabelMe file."""

import functools
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import CrackError, UnreadableImage
from ..files import OUTPUT_MARKER, PathLike
from ..imaging.folders import shared_folder
from ..imaging.sources import is_address
from .labelme import is_labelme, read_labelme
from .lessons import Lesson, Outline, Shape
from .mask_files import read_masks

IMAGES, MASKS, IGNORED_MASKS = "images", "masks", "ignored"  # the folders of a data set
PNG, JSON = ".png", ".json"


class _Finder:
    """Looks for files whatever the case of their names, and lists each folder only once."""

    def __init__(self, images: Sequence[Path], given: Path | None) -> None:
        self._given = given
        self._root = Path(shared_folder(list(map(str, images))))
        self._names = Counter(name.casefold() for p in images for name in {p.name, p.stem})
        self._listed = functools.cache(self._list)

    @staticmethod
    def _list(folder: Path) -> dict[str, Path]:
        return {p.name.casefold(): p for p in folder.iterdir()} if folder.is_dir() else {}

    def _places(self, image: Path) -> list[tuple[Path, Path, tuple[str, ...]]]:
        """Each folder of outlines, the sub-folder in it, and the kinds of file to look for."""
        tops = [folder for folder in image.parents if folder.name.casefold() == IMAGES][:1]
        if self._given:
            inner = [image.parent.relative_to(top) for top in (*tops, self._root)]
            if self._names[image.stem.casefold()] == 1 or self._names[image.name.casefold()] == 1:
                inner.append(Path())
            return [(self._given, each, (PNG, JSON)) for each in inner]
        beside = (self._listed(top.parent).get(MASKS) for top in tops)
        # A marked folder holds a detector's own masks, which nobody has checked.
        masks = [
            (top, image.parent.relative_to(tops[0]), (PNG,))
            for top in beside
            if top and not (top / OUTPUT_MARKER).exists()
        ]
        return [(image.parent, Path(), (JSON,)), *masks]

    def files_of(self, image: Path) -> tuple[Path, Path | None] | None:
        """An image's file of outlines, and any mask of ignored places."""
        for top, inner, suffixes in self._places(image):
            for name in (n + suffix for suffix in suffixes for n in (image.name, image.stem)):
                file = self._listed(top / inner).get(name := name.casefold())
                if file and file != image and (name.endswith(PNG) or is_labelme(file)):
                    return file, self._listed(top.parent / IGNORED_MASKS / inner).get(name)
        return None


def _outline(file: Path, ignored: Path | None, sharers: int, shape: Shape) -> Outline:
    if sharers > 1:
        raise UnreadableImage(f"{file.name} fits {sharers} images; give it one's whole name")
    if file.suffix.casefold() == JSON:
        return read_labelme(file, shape)
    return read_masks(file, ignored, shape)


def lessons_among(paths: Sequence[PathLike], folder: PathLike | None = None) -> list[Lesson]:
    """A lesson for each image that has outlines. The others are left out, not taken as uncracked.

    Outlines are looked for in `folder`. Without it, a LabelMe file lies beside its image, and a
    mask in a folder "masks" beside the folder "images".
    """
    if folder is not None and not os.path.isdir(folder):
        raise CrackError(f"There is no folder {folder}.")
    local = [p for p in dict.fromkeys(map(str, paths)) if p and not is_address(p)]
    images = [Path(os.path.abspath(path)) for path in local]
    if not images:
        return []
    finder = _Finder(images, None if folder is None else Path(os.path.abspath(folder)))
    found = {image: files for image in images if (files := finder.files_of(image))}
    sharers = Counter(file for file, _ in found.values())
    lessons = [
        Lesson(
            str(image),
            str(image),
            functools.partial(_outline, *files, sharers[files[0]]),
            outline_files=tuple(filter(None, files)),
        )
        for image, files in found.items()
        if image not in sharers
    ]
    if folder is not None and not lessons:
        raise CrackError(
            f"{folder} holds no outlines of these images. "
            f"A mask of {images[0].name} would be named {images[0].stem}{PNG}."
        )
    return lessons
