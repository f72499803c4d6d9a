"""Checking that a survey's photographs are still there, and finding those that have moved."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from ..errors import CrackError, UnreadableImage
from ..files import PathLike
from ..imaging.folders import find_images, shared_folder
from ..imaging.reading import content_hash, decode, pixel_hash
from ..imaging.sources import is_address, read_bytes
from ..progress import Progress, Step, part, silent
from .assessment import Assessment
from .document import Survey

NOT_THERE, CHANGED = "it is no longer there", "it has changed since it was inspected"
Found = dict[int, tuple[str, str]]  # by a photograph's place, its file's path and hash


def _verified(photo: Assessment, path: str) -> tuple[bytes, str]:
    """The bytes of the file at `path` and their hash, if it holds this photograph."""
    if not (is_address(path) or os.path.isfile(path)):
        raise UnreadableImage(NOT_THERE)
    file_hash = content_hash(content := read_bytes(path))
    # Decoding is slow, and needed only if the file's tags have changed.
    if file_hash != photo.file_hash and pixel_hash(decode(content)) != photo.hash:
        raise UnreadableImage(CHANGED)
    return content, file_hash


def content_of(survey: Survey, index: int) -> bytes:
    """The bytes of a photograph's file. Raises `UnreadableImage` if it is gone or changed."""
    if index in survey.missing:
        raise UnreadableImage(survey.missing[index])
    return _verified(survey.assessed[index], survey.photographs[index].path)[0]


def folder_of(survey: Survey) -> str:
    """The folder that holds the photographs: the one that their names start from, if any."""
    paths = []
    for photo in survey.assessed.values():
        path, name = photo.photograph.path, photo.photograph.name.replace("/", os.sep)
        # `shared_folder` takes the folder of each path, so any file's name will do.
        paths.append(path.removesuffix(name) + "_" if path.endswith(os.sep + name) else path)
    return shared_folder(paths)


def _with_files(survey: Survey, found: Found, missing: Mapping[int, str]) -> Survey:
    photographs, assessed = list(survey.photographs), dict(survey.assessed)
    for index, (path, file_hash) in found.items():
        if (path, file_hash) != (photographs[index].path, assessed[index].file_hash):
            moved = photographs[index] = replace(photographs[index], path=path)
            assessed[index] = replace(assessed[index], photograph=moved, file_hash=file_hash)
    missing = {index: reason for index, reason in missing.items() if index not in found}
    return replace(survey, photographs=photographs, assessed=assessed, missing=missing)


def checked(survey: Survey, progress: Progress = silent) -> Survey:
    """The survey with `missing` up to date. Web addresses are not fetched."""
    found, missing = {}, dict(survey.missing)
    for index, photo in survey.assessed.items():
        progress(Step(index / len(survey.photographs), "Checking the photographs"))
        if not is_address(path := photo.photograph.path):
            try:
                found[index] = path, _verified(photo, path)[1]
            except UnreadableImage as error:
                missing[index] = str(error)
    return _with_files(survey, found, missing)


def moved_to(survey: Survey, folder: str, progress: Progress = silent) -> Survey:
    """The survey with its missing photographs looked for at the same paths below another folder."""
    old, found = folder_of(survey), {}
    for number, index in enumerate(survey.missing):
        progress(Step(number / len(survey.missing), "Looking for the missing photographs"))
        photo = survey.assessed[index]
        if not is_address(path := photo.photograph.path):
            path = os.path.join(folder, os.path.relpath(path, old))
            with suppress(UnreadableImage):
                found[index] = path, _verified(photo, path)[1]
    return _with_files(survey, found, survey.missing)


def found_again(survey: Survey, folder: PathLike, progress: Progress = silent) -> Survey:
    """The survey with its missing photographs looked for below `folder`, under any name."""
    if not survey.missing:
        return survey
    wanted = {index: survey.assessed[index] for index in survey.missing}
    names = {os.path.basename(photo.photograph.path) for photo in wanted.values()}
    in_use = {p.photograph.path for index, p in survey.assessed.items() if index not in wanted}
    try:
        paths = [p for p in find_images(folder, part(progress, 0, 0)).paths if p not in in_use]
    except CrackError:
        if not os.path.isdir(folder):
            raise
        return survey  # it holds no images
    paths.sort(key=lambda path: os.path.basename(path) not in names)  # the likeliest first
    pixels = {photo.file_hash: photo.hash for photo in survey.assessed.values()}
    lacking, files = {photo.hash for photo in wanted.values()}, {}
    for number, path in enumerate(paths):
        if not lacking:
            break
        progress(Step(number / len(paths), "Looking for the missing photographs"))
        with suppress(UnreadableImage):
            file_hash = content_hash(content := read_bytes(path))
            if (key := pixels.get(file_hash) or pixel_hash(decode(content))) in lacking:
                files[key] = path, file_hash
                lacking.remove(key)
    found = {index: files[photo.hash] for index, photo in wanted.items() if photo.hash in files}
    return _with_files(survey, found, survey.missing)
