"""Where a table's images are, and which source photographs they were cut from."""

import os
import re
from itertools import takewhile
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

import numpy as np
from Orange.data import Domain, Table, Variable

from ..errors import CrackError
from ..imaging.reading import SUFFIXES
from ..imaging.sdnet import source_photographs
from ..imaging.sources import is_address
from .moves import LISTED, move_of, moved
from .spreadsheets import open_sheets
from .tables import texts_of

PHOTOGRAPH = "photograph"
FIRST_ROWS = 20
_FILE_LIKE = re.compile(r"\.\w{2,4}$|\d{2}|^\d|://|^data:|^(\w:)?[/\\]")


def _image_columns(data: Table) -> list[Variable]:
    """The column marked as images, or else those whose texts are names of image files."""
    texts = [
        v for v in (*data.domain.metas, *data.domain.attributes) if v.is_string or v.is_discrete
    ]
    marked = [variable for variable in texts if variable.attributes.get("type") == "image"]
    return marked[:1] or [v for v in texts if any(map(_is_image, texts_of(data[:FIRST_ROWS], v)))]


def _is_image(text: str | None) -> bool:
    return (text or "").lower().endswith(SUFFIXES)


def image_variable(data: Table, folder: str = "") -> Variable:
    """The column of image paths; of several, the first whose files exist.

    `folder` is where relative paths start if a column states no origin. Raises CrackError if there
    is no such column.
    """
    columns = _image_columns(data)
    if not columns:
        raise CrackError(
            "The data has no images. Connect Crack Images or Import Images. "
            "A spreadsheet must have its headings in its first row, with no title above them."
        )

    def is_there(variable: Variable) -> bool:
        paths = _paths(data[:FIRST_ROWS], variable, folder)
        return any(is_address(path) or os.path.isfile(path) for path in paths)

    variable = next(filter(is_there, columns), columns[0]) if len(columns) > 1 else columns[0]
    if _is_image(variable.name):
        raise CrackError(
            f"The spreadsheet has no headings, so '{variable.name}' was taken for one. "
            "Add a first row of headings."
        )
    return variable


def image_paths(data: Table) -> list[str]:
    """The path or URL of each row's image, or "" where it is missing.

    Relative paths start from the column's "origin", or else from the folder of its spreadsheet.
    """
    return _paths(data, image_variable(data))


def _paths(data: Table, variable: Variable, folder: str = "") -> list[str]:
    texts = [text or "" for text in texts_of(data, variable)]
    if move := move_of(data, variable):
        texts = [moved(text, *move) for text in texts]
    origins = [_local(variable.attributes.get("origin", folder))] * len(texts)
    relative = (text and not (os.path.isabs(text) or is_address(text)) for text in texts)
    if "origin" not in variable.attributes and not folder and any(relative):
        folders = _sheet_folders(data)
        origins = [folders.get(row, "") for row in zip(data.ids, texts, strict=True)]
    return [_located(o, text) if text else "" for o, text in zip(origins, texts, strict=True)]


def _sheet_folders(data: Table) -> dict[tuple[int, str | None], str]:
    """The folder of the spreadsheet that each row was read from, by the row's id and path."""
    return {
        row: folder
        for folder, sheet in open_sheets(data)
        for variable in _image_columns(sheet)
        for row in zip(sheet.ids, texts_of(sheet, variable), strict=True)
    }


def stray_heading(data: Table) -> str | None:
    """The image column's real heading if Orange read it as a row, below a title; else None."""
    first = data[
        np.argsort(data.ids)[:FIRST_ROWS]
    ]  # ids keep the file's order, even after sampling
    for variable in _image_columns(first):
        texts = [text or "" for text in texts_of(first, variable)]
        above = list(filter(None, takewhile(lambda text: not _is_image(text), texts)))
        if above and any(map(_is_image, texts)) and not _FILE_LIKE.search(above[-1]):
            return above[-1]
    return None


def _located(origin: str, text: str) -> str:
    if is_address(text):
        return text
    if is_address(origin):
        return urljoin(origin.rstrip("/") + "/", text)
    path = os.path.join(origin, _local(text))
    if "\\" in text and not os.path.exists(path):  # a table that was made on Windows
        return os.path.join(origin, text.replace("\\", "/"))
    return path


def with_origin(data: Table, folder: str) -> Table:
    """The table with `folder` as the start of its relative paths, unless it has an origin already.

    If the images were moved with the table, its paths are rewritten, so that Orange's own widgets
    find them too.
    """
    try:
        old = image_variable(data, folder)
    except CrackError:  # the job that uses the table will report it
        return data
    new, metas = old.copy(), data.metas
    if (move := move_of(data, old)) and old.is_string:
        new.attributes.update({"origin": move[1], LISTED: move[1]})
        metas = metas.copy()
        metas[:, data.domain.metas.index(old)] = _paths(data, old)
    elif folder and "origin" not in old.attributes:
        new.attributes.update(type="image", origin=folder)
    else:
        return data
    groups = data.domain.attributes, data.domain.class_vars, data.domain.metas
    domain = Domain(*([new if v is old else v for v in group] for group in groups))
    table = Table.from_numpy(domain, data.X, data.Y, metas, data.W, data.attributes, data.ids)
    table.name = data.name
    return table


def image_names(data: Table) -> list[str]:
    """Each image's path relative to the table's origin, which moving the folder does not change."""
    variable = image_variable(data)
    move = move_of(data, variable)
    prefix = os.path.join(move[1] if move else _local(variable.attributes.get("origin", "")), "")
    return [path.removeprefix(prefix).replace(os.sep, "/") for path in _paths(data, variable)]


def _local(location: str) -> str:
    return url2pathname(urlsplit(location).path) if location.startswith("file:") else location


def source_groups(data: Table) -> list[str | None]:
    """Each image's source photograph, from its column or else from the files' names."""
    if PHOTOGRAPH in data.domain:
        return texts_of(data, data.domain[PHOTOGRAPH])
    return source_photographs(image_paths(data))
