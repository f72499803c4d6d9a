"""Saving and opening survey.json. The file holds only data, and opening it runs no code."""

import codecs
import json
import os
from dataclasses import asdict, astuple, replace
from pathlib import Path

import msgspec
import numpy as np

from ..errors import CrackError
from ..files import PathLike, replacing
from ..imaging.reading import Skipped
from ..imaging.sources import is_address
from ..progress import Progress, Step, part, silent
from . import schema
from .assessment import Criteria, Photograph
from .document import DetectorRecord, Heading, Survey
from .hiding import Shortest
from .known_folders import known_folder, remember_folder
from .locating import checked, folder_of, found_again, moved_to
from .mosaic_records import mosaic_record, mosaics_in
from .mosaics import with_borrowed_scales
from .records import assessed_fields, assessment_in, scale_in, scale_record
from .standards import Standard

FILE_NAME = "survey.json"
MOST_BYTES = 1_000_000_000
MOST_VALUES = 25_000_000  # a tiny value takes 25 times its bytes in memory
NOT_FETCHED = "it is at a web address, and a saved survey fetches nothing"
# Python holds the odd bytes of a file name that is not Unicode as surrogates, which JSON lacks.
TO_PRIVATE_USE = {code: 0x100000 + code for code in range(0xD800, 0xE000)}
FROM_PRIVATE_USE = {private: code for code, private in TO_PRIVATE_USE.items()}


class SurveyTooLarge(CrackError):
    """It could not be opened again, so it is not saved."""


def _is_too_large(content: bytes) -> bool:
    return len(content) > MOST_BYTES or content.count(b",") > MOST_VALUES


def _relative(path: str, start: PathLike) -> str:
    if not path or is_address(path):
        return path
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:  # on another drive
        return os.path.basename(path) or "."


def _resolved(relative: str, start: PathLike) -> str:
    path = relative.translate(FROM_PRIVATE_USE)
    if not path or is_address(path):
        return path
    if Path(path).anchor:  # on Windows, merely to look at \\host\share would call that host
        raise ValueError("a path is not relative")
    return os.path.abspath(os.path.join(start, path))


def _encoded(record: schema.Part) -> bytes:
    try:
        return msgspec.json.encode(record, enc_hook=np.generic.item)
    except UnicodeEncodeError:
        plain = msgspec.to_builtins(record, enc_hook=np.generic.item)
        return json.dumps(plain, ensure_ascii=False).translate(TO_PRIVATE_USE).encode()


def _record_of(survey: Survey, folder: str, beside: PathLike) -> schema.Survey:
    reasons, records = {item.index: item.reason for item in survey.skipped}, []
    for index, photograph in enumerate(survey.photographs):
        photo = survey.assessed.get(index)
        record = schema.Photograph(
            photograph.name,
            _relative(photograph.path, folder),
            photograph.element,
            scale_record(photograph.scale),
            reasons.get(index),
            **(assessed_fields(photo) if photo else {}),
        )
        records.append(msgspec.Raw(b"\n" + _encoded(record)))
    shortest = survey.criteria.shortest
    return schema.Survey(
        schema.FORMAT,
        schema.VERSION,
        schema.Heading(*(text.translate(TO_PRIVATE_USE) for text in astuple(survey.heading))),
        schema.Standard(**asdict(survey.criteria.standard)),
        survey.criteria.unit,  # type: ignore[arg-type]
        [schema.Detector(**asdict(record)) for record in survey.detectors],
        _relative(folder, beside).translate(TO_PRIVATE_USE),
        records,
        shortest and schema.Shortest(float(shortest.length), shortest.unit),  # type: ignore[arg-type]
        [mosaic_record(replace(m, name=m.name.translate(TO_PRIVATE_USE))) for m in survey.mosaics],
        {index: why.translate(TO_PRIVATE_USE) for index, why in survey.apart.items()},
    )


def save_survey(survey: Survey, path: PathLike) -> None:
    """Writes the survey as JSON. Its photographs are named by their paths from that file."""
    folder = folder_of(survey)
    content = msgspec.json.encode(
        _record_of(survey, folder, Path(path).parent), enc_hook=np.generic.item
    )
    if _is_too_large(content) or len(survey.photographs) > schema.MOST_PHOTOGRAPHS:
        raise SurveyTooLarge(
            f"The survey is too large to save as {path}. Inspect the job in parts."
        )
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    if len(survey.missing) < len(survey.assessed):
        remember_folder(survey, folder)


def _survey_in(record: schema.Survey, beside: PathLike, progress: Progress) -> Survey:
    standard = Standard(**msgspec.structs.asdict(record.standard))
    limits = list(standard.limits)
    if limits != sorted(set(limits)) or len(standard.names) not in (0, len(limits) + 1):
        raise ValueError("its limits do not rise, or do not fit their names")
    if is_address(folder := _resolved(record.folder or ".", beside)):
        raise ValueError("its folder is a web address")
    shortest = Shortest(record.shortest.length, record.shortest.unit) if record.shortest else None
    criteria, photographs, assessed, skipped = Criteria(standard, record.unit, shortest), [], {}, []
    for index, raw in enumerate(record.photographs):
        progress(Step(index / len(record.photographs), "Reading the survey"))
        try:
            entry = msgspec.json.decode(raw, type=schema.Photograph)
            name, element = (
                text.translate(FROM_PRIVATE_USE) for text in (entry.name, entry.element)
            )
            path = _resolved(entry.path, folder)
            photographs.append(Photograph(name, path, element, scale_in(entry.scale)))
            if entry.unreadable is not None and entry.findings is None:
                skipped.append(Skipped(index, path, entry.unreadable))
            else:
                assessed[index] = assessment_in(entry, photographs[index], criteria)
        except (msgspec.DecodeError, ValueError) as error:
            raise ValueError(f"in photograph {index + 1}, {error}") from error
    mosaics = mosaics_in(record.mosaics, assessed)
    return Survey(
        tuple(DetectorRecord(**msgspec.structs.asdict(each)) for each in record.detectors),
        criteria,
        photographs,
        with_borrowed_scales(assessed, mosaics),
        skipped,
        Heading(
            *(text.translate(FROM_PRIVATE_USE) for text in msgspec.structs.astuple(record.heading))
        ),
        {index: NOT_FETCHED for index in assessed if is_address(photographs[index].path)},
        mosaics,
        {index: why for index, why in record.apart.items() if index in assessed},
    )


def survey_path(path: PathLike) -> Path:
    """The survey's file, given that file or the folder that holds it."""
    return Path(path, FILE_NAME) if os.path.isdir(path) else Path(path)


def read_survey(path: PathLike, progress: Progress = silent) -> Survey:
    """The survey in a file, without a look at its photographs."""
    path = survey_path(path)
    if not path.is_file():
        raise CrackError(f"There is no survey {path}.")
    if path.stat().st_size > MOST_BYTES:
        raise CrackError(f"{path} is too large for a survey: it has over {MOST_BYTES / 1e9:g} GB.")
    content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    if _is_too_large(content):
        raise CrackError(f"{path} is too large for a survey: it has over {MOST_VALUES:,} values.")
    try:
        stamp = msgspec.json.decode(content, type=schema.Stamp)
        if stamp.format != schema.FORMAT or stamp.version < 1:
            raise ValueError("it names another format")
        if stamp.version <= schema.VERSION:
            return _survey_in(
                msgspec.json.decode(content, type=schema.Survey), path.parent, progress
            )
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise CrackError(f"{path} is damaged, or is not a survey: {str(error)[:200]}.") from error
    raise CrackError(f"{path} was saved by a newer Orange3-Cracks. Update the add-on.")


def open_survey(
    path: PathLike, photographs: PathLike | None = None, progress: Progress = silent
) -> Survey:
    """The survey in a file, with its photographs checked. Those that fail are in `missing`.

    They are looked for below the folder `photographs`, by their pixels. If none is in its place,
    they are also looked for where this computer last saw them.
    """
    survey = checked(read_survey(path, part(progress, 0, 0.2)), part(progress, 0.2, 0.4))
    if len(survey.missing) == len(survey.assessed) and (folder := known_folder(survey)):
        survey = moved_to(survey, folder, part(progress, 0.4, 0.7))
    if photographs is not None:
        survey = found_again(survey, photographs, part(progress, 0.7, 1))
    return survey
