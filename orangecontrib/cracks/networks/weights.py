"""Finding, downloading and checking weights files. The only code that uses the network."""

import functools
import hashlib
import os
import shutil
from dataclasses import replace
from pathlib import Path

from ..errors import WeightsUnavailable
from ..files import PathLike, data_folder, replacing
from ..progress import Progress, Step, silent
from .catalog import WEIGHTS, Backbone, Weights

FOLDER_VARIABLE = "ORANGE_CRACKS_WEIGHTS"
TIMEOUT_SECONDS = 30


def download_folder() -> Path:
    return data_folder() / "weights"


def _note_of_shared_folder() -> Path:
    return data_folder() / "weights-folder.txt"


def use_shared_folder(folder: PathLike) -> None:
    """Look for weights in `folder` from now on, in every widget and command."""
    with replacing(_note_of_shared_folder()) as scratch:
        scratch.write_text(os.path.abspath(folder), encoding="utf-8")


def find(weights: Weights) -> Path | None:
    note = _note_of_shared_folder()
    shared = note.read_text(encoding="utf-8") if note.exists() else None
    folders = (os.environ.get(FOLDER_VARIABLE), shared, download_folder())
    paths = (Path(folder, weights.file_name) for folder in folders if folder)
    return next((path for path in paths if path.is_file()), None)


def checksum_of(path: PathLike) -> str:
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


def fetch(weights: Weights, folder: PathLike | None = None, progress: Progress = silent) -> Path:
    """The checked file, downloaded unless it is at hand; with `folder`, a copy of it there."""
    target = Path(folder or download_folder(), weights.file_name)
    found = target if folder and target.is_file() else find(weights)
    if found is None:
        _download(weights, target, progress)
        return target
    if not checksum_of(found).startswith(weights.checksum):
        raise WeightsUnavailable(
            f"The weights file {found} is damaged or is not the published {weights.title}. "
            "Delete it and try again."
        )
    if folder and found != target:
        with replacing(target) as scratch:
            shutil.copyfile(found, scratch)
        return target
    return found


def _download(weights: Weights, target: Path, progress: Progress) -> None:
    import requests

    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    url = weights.url or f"{hub}/timm/{weights.name}/resolve/main/model.safetensors"

    def failure(cause: str) -> WeightsUnavailable:
        return WeightsUnavailable(
            f"The {weights.title} weights could not be downloaded: {cause}. On a computer that is "
            f"online, save {url} as {weights.file_name}, or run 'orange-cracks weights fetch "
            f"{weights.name} --to FOLDER'. Then choose that folder under Weights in the widget, "
            "or pass --weights FOLDER."
        )

    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise failure("downloads are switched off by HF_HUB_OFFLINE")
    label = f"Downloading {weights.title} weights"
    progress(Step(0, label))
    try:
        with (
            requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response,
            replacing(target) as scratch,
        ):
            if not response.ok:
                raise failure(f"the server answered {response.status_code}")
            size = int(response.headers.get("Content-Length", 0)) or weights.megabytes * 10**6
            with scratch.open("wb") as stream:
                for piece in response.iter_content(1 << 18):
                    stream.write(piece)
                    done, total = stream.tell(), max(size, stream.tell())
                    progress(
                        Step(done / total, f"{label}: {done / 1e6:.0f} of {total / 1e6:.0f} MB")
                    )
            if not checksum_of(scratch).startswith(weights.checksum):
                raise failure("what arrived is not the published file")
    except requests.RequestException as error:
        raise failure("the server cannot be reached, or the connection broke") from error


def with_file(backbone: Backbone, file: PathLike) -> Backbone:
    """The same architecture with the weights in a file of the user's."""
    checksum = checksum_of(file)
    published = backbone.checksum and checksum.startswith(backbone.checksum)
    pretraining = backbone.pretraining if published else f"unknown (from {Path(file).name})"
    return replace(backbone, file=os.path.abspath(file), checksum=checksum, pretraining=pretraining)


def file_of(backbone: Backbone, progress: Progress = silent) -> Path:
    """The file that holds exactly the weights that `backbone` names."""
    if not backbone.file and backbone.weights not in WEIGHTS:
        raise WeightsUnavailable(
            f"This version does not know the weights '{backbone.weights}'. Update Orange3-Cracks."
        )
    path = Path(backbone.file or fetch(WEIGHTS[backbone.weights], progress=progress))
    if not checksum_of(path).startswith(backbone.checksum):
        raise WeightsUnavailable(f"{path} does not hold the weights that were used before.")
    return path
