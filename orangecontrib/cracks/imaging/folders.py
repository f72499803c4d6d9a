"""Finding the images below a folder, and what their paths say about them."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import CrackError
from ..files import OUTPUT_MARKER, PathLike
from ..progress import Progress, Step, silent
from ..wording import counted
from .labels import Meanings, recognise, truth_of
from .reading import SUFFIXES, Skipped
from .sources import RAW_SUFFIXES, broken_link, is_address

LOOSE = "."  # the sub-folder of images that lie directly in the root
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "lost+found", "System Volume Information"}
_FILE_SUFFIX = re.compile(r"\.(?:[a-z]{2,4}|jp2|cr[23]|rw2|mp4)$", re.IGNORECASE)


@dataclass(frozen=True)
class ImageFolder:
    """The images below `root`, each named by its path below it with forward slashes."""

    root: Path
    names: list[str]

    @property
    def paths(self) -> list[str]:
        """Each image's full path, with this system's separators."""
        return [os.path.join(self.root, os.path.normpath(name)) for name in self.names]

    @property
    def subfolders(self) -> list[str]:
        """Each image's folder relative to `root`, or `LOOSE` if it lies directly in `root`."""
        return [name.rpartition("/")[0] or LOOSE for name in self.names]

    @property
    def is_labelled(self) -> bool:
        """Whether any image lies in a sub-folder, whose name could be a label."""
        return any("/" in name for name in self.names)

    def broken_links(self) -> list[Skipped]:
        """The listed names that are symbolic links to a file or folder that no longer exists."""
        found = ((row, path, broken_link(path)) for row, path in enumerate(self.paths))
        return [Skipped(row, path, reason) for row, path, reason in found if reason]

    def subset(self, rows: np.ndarray) -> "ImageFolder":
        """The same folder with only the images at the indices `rows`."""
        return ImageFolder(self.root, [self.names[row] for row in rows])

    def truth(self, chosen: Meanings | None = None) -> np.ndarray:
        """Each image's label, from its sub-folder: 1 (cracked), 0 (uncracked) or NaN (none).

        `chosen` holds the user's meanings for sub-folder names. Raises `UnclearLabels` if a name is
        neither chosen nor recognised.
        """
        if not self.is_labelled:
            return np.full(len(self.names), np.nan)
        lost = {link.index for link in self.broken_links()}
        return truth_of([None if r in lost else s for r, s in enumerate(self.subfolders)], chosen)

    def training_truth(self, chosen: Meanings | None = None) -> np.ndarray:
        """As `truth`, but a folder without sub-folders holds uncracked images."""
        return self.truth(chosen) if self.is_labelled else np.zeros(len(self.names))


def _photographs_among(files: Sequence[str]) -> list[str]:
    """The names in `files` that are images and are not hidden.

    A camera raw file is included if no image has the same stem. It cannot be read, but listing it
    means that the user is told so.
    """
    files = [name for name in files if name[0] != "."]
    images = [name for name in files if name.lower().endswith(SUFFIXES)]
    stems = {name.rpartition(".")[0] for name in images}
    raw = (name for name in files if name.lower().endswith(RAW_SUFFIXES))
    return images + [name for name in raw if name.rpartition(".")[0] not in stems]


def _broken_folder_links(folder: Path, files: Sequence[str]) -> list[str]:
    """The broken links in `files` that have no file suffix, and so may have led to folders.

    They are listed as if they were images, so that the user is told about them.
    """
    unknown = (n for n in files if n[0] != "." and not _FILE_SUFFIX.search(n))
    return [name for name in unknown if not os.path.exists(folder / name)]


def _walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder below `root` once, with the names of its files.

    Symbolic links are followed last, so that a folder is listed under its real name if it can be.
    """

    def refuse(error: OSError) -> None:
        raise CrackError(f"The folder {error.filename} cannot be read: {error.strerror}.")

    tops, visited = [str(root)], set()
    while tops:
        for folder, subfolders, files in os.walk(tops.pop(0), onerror=refuse):
            real = os.path.realpath(folder)
            if real in visited or (OUTPUT_MARKER in files and Path(folder) != root):
                subfolders.clear()
                continue
            visited.add(real)
            shown = sorted(s for s in subfolders if s[0] != "." and s not in _SYSTEM_FOLDERS)
            links = [s for s in shown if not _is_real(os.path.join(real, s))]
            subfolders[:] = [s for s in shown if s not in links]
            tops += [os.path.join(folder, s) for s in links]
            yield Path(folder), files
        tops.sort(key=_leads_to_a_link)


def _is_real(path: str) -> bool:
    return os.path.realpath(path) == path  # `islink` does not know Windows' junctions


def _leads_to_a_link(path: str) -> bool:
    return os.path.islink(path) and Path(path).parent.joinpath(os.readlink(path)).is_symlink()


def _without_aliases(root: Path, names: Sequence[str]) -> list[str]:
    """Drop links to photographs that are listed already, which would be counted twice.

    A link is kept if its folder's name gives the photograph a new or different label.
    """
    real_root, listed = os.path.realpath(root), set(names)

    def is_alias(name: str) -> bool:
        if not os.path.islink(path := os.path.join(root, name)):
            return False
        target = os.path.realpath(path).removeprefix(real_root + os.sep).replace(os.sep, "/")
        labels = None, recognise(os.path.dirname(target))
        return target != name and target in listed and recognise(os.path.dirname(name)) in labels

    return [name for name in names if not is_alias(name)]


def find_images(root: PathLike, progress: Progress = silent) -> ImageFolder:
    """List the images in `root` and all its sub-folders, sorted by name.

    Hidden files, system folders and the add-on's own output folders are left out. Raises
    `CrackError` if there are no images.
    """
    root = Path(os.path.abspath(root))
    if root.is_file():
        raise CrackError(f"{root} is a file. Name the folder that holds the images.")
    if not root.is_dir():
        raise CrackError(f"There is no folder {root}.")

    names: list[str] = []
    for folder, files in _walk(root):
        prefix = "".join(f"{piece}/" for piece in folder.relative_to(root).parts)
        names += [
            prefix + name
            for name in _photographs_among(files) + _broken_folder_links(folder, files)
        ]
        progress(Step(0, f"Found {counted(len(names), 'image')}"))
    if not names:
        raise CrackError(f"There are no images in {root} or its sub-folders.")
    return ImageFolder(root, sorted(_without_aliases(root, names)))


def shared_folder(paths: Sequence[str]) -> str:
    """The innermost folder that holds all these files. Web addresses are ignored."""
    try:
        folders = {os.path.dirname(path) for path in paths if not is_address(path)}
        return os.path.commonpath([os.path.abspath(folder) for folder in folders or ["."]])
    except ValueError as error:
        raise CrackError("The images are on several drives. Take one drive at a time.") from error
