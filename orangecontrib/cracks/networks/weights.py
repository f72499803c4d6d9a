"""Finding, fetching and checking weights files."""

import functools
import hashlib
import os
import shutil
from dataclasses import replace
from pathlib import Path

import safetensors

from ..environment import data_folder
from ..errors import WeightsUnavailable
from ..files import PathLike, replacing
from ..progress import Progress, Step, silent
from .catalog import WEIGHTS, Backbone, Weights
from .downloading import DownloadFailed, download, is_offline, stated_checksum

FOLDER_VARIABLE = "ORANGE_CRACKS_WEIGHTS"
LARGE_MEGABYTES = 100
_asking = False
_first_folder: PathLike | None = None


class ConsentNeeded(WeightsUnavailable):
    """A job needs a large download to which the user has not agreed.

    The add-on's widgets catch it and ask. The message is for Orange's own, such as Predictions.
    """

    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self.weights = weights

    def __str__(self) -> str:
        return (
            f"The {self.weights.title} weights ({self.weights.megabytes} MB) are not on this "
            "computer. Choose that network in FCDD Trainer or Crack Embedder and click Download, "
            f"or run 'orange-cracks weights fetch {self.weights.name}'."
        )


def ask_before_large_downloads() -> None:
    """Make jobs in this process raise `ConsentNeeded` instead of starting a large download.

    Once the user has agreed, call `fetch`, which never asks.
    """
    global _asking
    _asking = True


def needs_consent(weights: Weights) -> bool:
    """Whether the user must agree before a job downloads these weights."""
    return _asking and weights.megabytes > LARGE_MEGABYTES and not is_offline()


def download_folder() -> Path:
    return data_folder() / "weights"


def _note_of_shared_folder() -> Path:
    """The text file that stores the shared weights folder's path."""
    return data_folder() / "weights-folder.txt"


def use_shared_folder(folder: PathLike) -> None:
    """Look for weights in `folder` from now on, in every widget and command."""
    with replacing(_note_of_shared_folder()) as scratch:
        scratch.write_text(os.path.abspath(folder), encoding="utf-8")


def look_first_in(folder: PathLike | None) -> None:
    """Look for weights in `folder` before all other places, in this process. None undoes that."""
    global _first_folder
    _first_folder = folder


def find(weights: Weights) -> Path | None:
    """The path of the weights file on this computer, or None. Its content is not checked.

    The folders are tried in this order: that of `look_first_in`, ORANGE_CRACKS_WEIGHTS, the shared
    folder, and the download folder.
    """
    note = _note_of_shared_folder()
    shared = note.read_text(encoding="utf-8") if note.exists() else None
    folders = (_first_folder, os.environ.get(FOLDER_VARIABLE), shared, download_folder())
    paths = (Path(folder, weights.file_name) for folder in folders if folder)
    return next((path for path in paths if path.is_file()), None)


def checksum_of(path: PathLike) -> str:
    """A weights file's SHA-256 in hexadecimal, cached until the file changes."""
    try:
        state = os.stat(path)
        return _checksum(os.fspath(path), state.st_size, state.st_mtime_ns, state.st_ctime_ns)
    except OSError as error:
        raise WeightsUnavailable(
            f"The weights file {path} cannot be read: {error.strerror}."
        ) from error


@functools.lru_cache(32)
def _checksum(path: str, *_version: int) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _is_right(weights: Weights, path: Path) -> bool:
    if weights.checksum:
        return checksum_of(path).startswith(weights.checksum)
    try:  # without a checksum, at least rule out an error page or a truncated file
        with safetensors.safe_open(path, "numpy") as tensors:
            return bool(tensors.keys())
    except safetensors.SafetensorError:
        return False


def _verified(weights: Weights, path: Path | None) -> Path | None:
    """`path` if it holds these weights, or None if they must be downloaded.

    A wrong file in the download folder counts as missing. One elsewhere is the user's and must not
    be replaced, so it raises `WeightsUnavailable`.
    """
    if path is None or _is_right(weights, path):
        return path
    if path.parent == download_folder():
        return None
    raise WeightsUnavailable(
        f"The weights file {path} is damaged or is not the published {weights.title}. "
        "Delete it and try again."
    )


def fetch(weights: Weights, folder: PathLike | None = None, progress: Progress = silent) -> Path:
    """The path of the verified weights file, which is downloaded if it is missing.

    With `folder`, the file is downloaded or copied into that folder.
    """
    target = Path(folder or download_folder(), weights.file_name)
    found = _verified(weights, target if folder and target.is_file() else find(weights))
    if found is None:
        _download(weights, target, progress)
        return target
    if folder and found != target:
        with replacing(target) as scratch:
            shutil.copyfile(found, scratch)
        return target
    return found


def _download(weights: Weights, target: Path, progress: Progress) -> None:
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url = weights.url or f"{hub}/timm/{weights.name}/resolve/main/model.safetensors"
    size = weights.megabytes * 10**6

    def report(done: int) -> None:
        total = max(size, done, 1)
        amount = f": {done / 1e6:.0f} of {total / 1e6:.0f} MB" if size else ""
        progress(Step(done / total, f"Downloading {weights.title} weights{amount}"))

    try:
        if not weights.checksum:
            checksum, size = stated_checksum(url, report)
            weights = replace(weights, checksum=checksum)
        download(url, target, functools.partial(_is_right, weights), report)
    except DownloadFailed as error:
        command = f", or run 'orange-cracks weights fetch {weights.name} --to FOLDER'"
        raise WeightsUnavailable(
            f"The {weights.title} weights could not be downloaded: {error}. Try again, or on a "
            f"computer that is online save {url} as {weights.file_name}"
            f"{command if weights.name in WEIGHTS else ''}. Then choose that folder under Weights "
            "in the widget, or pass --weights FOLDER."
        ) from error


def with_file(backbone: Backbone, file: PathLike) -> Backbone:
    """A copy of `backbone` that takes its weights from the user's `file`."""
    checksum = checksum_of(file)
    published = backbone.checksum and checksum.startswith(backbone.checksum)
    pretraining = backbone.pretraining if published else f"unknown (from {Path(file).name})"
    return replace(backbone, file=os.path.abspath(file), checksum=checksum, pretraining=pretraining)


def _published(weights: Weights, progress: Progress) -> Path:
    if needs_consent(weights) and not _verified(weights, find(weights)):
        raise ConsentNeeded(weights)
    return fetch(weights, progress=progress)


def file_of(backbone: Backbone, progress: Progress = silent) -> Path:
    """The path of the backbone's weights, checked against its checksum.

    Published weights are downloaded if they are missing. Raises `WeightsUnavailable`.
    """
    if not backbone.file and backbone.weights not in WEIGHTS:
        raise WeightsUnavailable(
            f"This version does not know the weights '{backbone.weights}'. Update Orange3-Cracks."
        )
    path = Path(backbone.file or _published(WEIGHTS[backbone.weights], progress))
    if not checksum_of(path).startswith(backbone.checksum):
        raise WeightsUnavailable(f"{path} does not hold the weights that were used before.")
    return path
