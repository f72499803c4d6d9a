"""Finding the images below a folder, and what their paths say about them."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import CrackError
from ..files import OUTPUT_MARKER, PathLike
from ..progress import Progress, Step, silent
from .labels import Meanings, truth_of
from .reading import SUFFIXES

LOOSE = "."
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
_TILE_NAME = re.compile(r"(?:^|[/\\])(\d{3,4})-\d{1,3}(?:_\d+)?\.\w+$")
_SURFACES = {
    name: surface
    for surface in ("deck", "wall", "pavement")
    for name in (surface, surface + "s", "c" + surface[0], "u" + surface[0])
}


@dataclass(frozen=True)
class ImageFolder:
    """The images below `root`, each named by its path below it with forward slashes."""

    root: Path
    names: list[str]

    @property
    def paths(self) -> list[str]:
        return [os.path.join(self.root, os.path.normpath(name)) for name in self.names]

    @property
    def subfolders(self) -> list[str]:
        return [name.rpartition("/")[0] or LOOSE for name in self.names]

    @property
    def is_labelled(self) -> bool:
        return any("/" in name for name in self.names)

    def subset(self, rows: np.ndarray) -> "ImageFolder":
        return ImageFolder(self.root, [self.names[row] for row in rows])

    def truth(self, chosen: Meanings | None = None) -> np.ndarray:
        """1 for cracked, 0 for sound and NaN for unlabelled, by sub-folder."""
        if not self.is_labelled:
            return np.full(len(self.names), np.nan)
        return truth_of(self.subfolders, chosen)


def find_images(root: PathLike, progress: Progress = silent) -> ImageFolder:
    """List a folder and all below it, passing over hidden files and pictures that we made."""
    root = Path(os.path.abspath(root))
    if not root.is_dir():
        raise CrackError(f"There is no folder {root}.")

    def refuse(error: OSError) -> None:
        raise CrackError(f"The folder {error.filename} cannot be read: {error.strerror}.")

    names: list[str] = []
    visited = set()
    for folder, subfolders, files in os.walk(root, onerror=refuse, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited or (OUTPUT_MARKER in files and Path(folder) != root):
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(s for s in subfolders if s[0] != "." and s not in _SYSTEM_FOLDERS)
        prefix = "".join(f"{piece}/" for piece in Path(folder).relative_to(root).parts)
        names += [prefix + f for f in files if f[0] != "." and f.lower().endswith(SUFFIXES)]
        progress(Step(0, f"Found {len(names)} images"))
    if not names:
        raise CrackError(f"There are no images in {root} or its sub-folders.")
    return ImageFolder(root, sorted(names))


def shared_folder(paths: Sequence[str]) -> str:
    """The innermost folder that holds all these files."""
    try:
        return os.path.commonpath([os.path.abspath(f) for f in set(map(os.path.dirname, paths))])
    except ValueError as error:
        raise CrackError("The images are on several drives. Take one drive at a time.") from error


def source_photographs(paths: Sequence[str]) -> list[str | None]:
    """The photograph that each tile was cut from, where files are named as in SDNET2018."""
    found = [match[1] if (match := _TILE_NAME.search(path)) else None for path in paths]
    # One or two such prefixes are more likely years than photographs.
    return found if len(set(found) - {None}) >= 3 else [None] * len(paths)


def surface_of(subfolder: str) -> str | None:
    """Deck, wall or pavement, where a folder's name says so."""
    pieces = reversed(subfolder.casefold().split("/"))
    return next((_SURFACES[piece] for piece in pieces if piece in _SURFACES), None)
