"""Saving one picture for each photograph, such as its mask, under a name of its own."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from ..files import PathLike, picture_folder, replacing
from .reading import content_hash
from .sources import is_address


def _short(name: str) -> str:
    """One file name that every drive takes: a hash of the whole name, then its end."""
    tail = re.sub(r"[^\w.-]", "_", name.rpartition("/")[2][-60:])
    return f"{content_hash(os.fsencode(name))[:8]}-{tail}"


def _folded(name: str) -> str:
    """Windows, macOS and memory cards take names that differ only in these ways for one."""
    return unicodedata.normalize("NFC", name).casefold()


class PictureFiles:
    """Writes `folder/<path below root><suffix>`, or a short name where that cannot be had."""

    def __init__(
        self, folder: PathLike, root: PathLike, paths: Sequence[PathLike], suffix: str
    ) -> None:
        self._folder, self._suffix = picture_folder(folder), suffix
        self._names = {
            path: _short(path) if is_address(path) else Path(os.path.relpath(path, root)).as_posix()
            for path in map(str, paths)
            if path
        }
        taken = {_folded(p.as_posix()) for name in self._names.values() for p in Path(name).parents}
        for path, name in sorted(self._names.items()):
            if _folded(name + suffix) in taken:
                self._names[path] = _short(name)
            taken.add(_folded(name + suffix))

    def save(self, path: PathLike, picture: Image.Image, **options: int) -> None:
        """Save the picture of the photograph at `path`, with Pillow's `options`."""

        def write(name: str) -> None:
            with replacing(self._folder / (name + self._suffix)) as scratch:
                picture.save(scratch, None, **options)

        name = self._names[str(path)]
        try:
            write(name)
        except OSError:  # only the drive knows which names are too long or forbidden
            if os.path.isfile(self._folder / (name + self._suffix)):
                raise  # an earlier run's picture would pass for this one
            write(_short(name))
