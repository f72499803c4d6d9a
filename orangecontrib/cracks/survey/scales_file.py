"""Single photographs' scales, from a spreadsheet. What could mean two things is refused."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath

from ..errors import CrackError
from ..files import PathLike
from .scales import KINDS, LARGEST, SMALLEST, UNSCALED, ScaleInput, number_in

Rows = list[tuple[int, list[str]]]  # each with the number of its line
HEADINGS = {
    "image": r"image",
    "mm_per_pixel": r"((scale|gsd) )?(in )?(mm|millimet(re|er)s) ?(per |a )?(pixel|px|pix)",
    "distance_m": r"(camera )?dist(ance)? (in )?(m|met(re|er)s)",
}
LIKE_A_SCALE = re.compile(
    r"scale|gsd|resolution|\bdist|dpi|\b([cmμu]?m|in|inch|inches) ?(per )?(pix|px)"
    r"|(pixels?|px) (size|(per )?([cm]?m|in|inch)\b)"
)
NONE = ("none", "no scale")


def _role(heading: str) -> str:
    """One of `HEADINGS`, or else the heading's words."""
    words = re.sub(r"[\W_]+", " ", heading.casefold()).strip()
    return next((role for role, form in HEADINGS.items() if re.fullmatch(form, words)), words)


def _is_header(cells: list[str]) -> bool:
    roles = set(map(_role, cells))
    return "image" in roles and not roles.isdisjoint(KINDS)


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", path).replace("\\", "/")).parts


class _Names:
    """Finds the images that a written path may mean."""

    def __init__(self, names: Collection[str], folder: str) -> None:
        self._folder = _parts(folder.casefold())
        self._exact = {_parts(name): name for name in names}
        self._whole: dict[tuple[str, ...], list[str]] = {}
        self._ends: dict[tuple[str, ...], list[str]] = {}
        for name in names:
            parts = _parts(name.casefold())
            self._whole.setdefault(parts, []).append(name)
            for last in {parts[-1], PurePosixPath(parts[-1]).stem}:
                for start in range(len(parts)):
                    self._ends.setdefault((*parts[start:-1], last), []).append(name)

    def meant_by(self, written: str) -> list[str]:
        if exact := self._exact.get(_parts(written)):
            return [exact]
        parts = _parts(written.casefold())
        if found := self._whole.get(parts) or self._ends.get(parts):
            return found
        is_full = PureWindowsPath(written).anchor != ""
        for start in range(1, len(parts)):
            if found := self._whole.get(parts[start:]):
                if parts[start - 1 : start] == self._folder:
                    return found
                return self._ends[parts[start:]] if is_full else []  # the folder may have moved
        return []


def _workbook_sheets(path: Path) -> Iterator[tuple[Rows, str]]:
    from openpyxl import load_workbook

    try:
        book = load_workbook(path, data_only=True)
    except OSError:
        raise
    except Exception as error:  # its parsers fail in every way
        raise CrackError(f"{path} is not a workbook that can be read.") from error
    for sheet in book.worksheets:
        cells = [["" if x is None else str(x).strip() for x in row] for row in sheet.values]
        for merged in sheet.merged_cells.ranges:  # one value for several rows
            for row in cells[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = cells[merged.min_row - 1][merged.min_col - 1]
        yield list(enumerate(cells, 1)), ""


def _text_sheets(path: Path) -> Iterator[tuple[Rows, str]]:
    """The file as each delimiter would have it."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeError as error:
        raise CrackError(f"{path} is not UTF-8. Save it as 'CSV UTF-8' or as xlsx.") from error
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows, line = [], 1
        try:
            for cells in reader:
                rows.append((line, [cell.strip() for cell in cells]))
                line = reader.line_num + 1
        except csv.Error as error:
            raise CrackError(f"Line {line} of {path} has a quote that is not closed.") from error
        yield rows, delimiter


def _table(path: Path) -> tuple[Rows, str]:
    """The header and the filled rows below it, and the delimiter if there is one."""
    sheets = _workbook_sheets if path.suffix.lower() in (".xlsx", ".xlsm") else _text_sheets
    tables = []
    for rows, delimiter in sheets(path):
        for start, (number, header) in enumerate(rows):
            if _is_header(header):
                body = [(n, row) for n, row in rows[start:] if any(row) and row != header]
                tables.append((number, header, body, delimiter))
                break
    if not tables:
        raise CrackError(f"{path} needs the columns 'image' and 'mm_per_pixel' or 'distance_m'.")
    if len(tables) > 1:
        raise CrackError(f"{path} has scales on several sheets. Put them on one.")
    number, header, body, delimiter = tables[0]
    if list(map(_role, header)).count("image") > 1:
        raise CrackError(f"{path} has two columns headed 'image'.")
    if long := [n for n, row in body if any(row[len(header) :])]:
        raise CrackError(f"Line {long[0]} of {path} has more values than the header.")
    padded = [(n, row + [""] * (len(header) + 1 - len(row))) for n, row in body]
    return [(number, header), *padded], delimiter


def _refuse_swallowed_rows(path: Path, rows: Rows, delimiter: str, names: _Names) -> None:
    for number, row in rows:
        for line in (line for cell in row for line in cell.splitlines()[1:]):
            if delimiter in line and any(names.meant_by(x.strip()) for x in line.split(delimiter)):
                raise CrackError(f"Line {number} of {path} has a quote that is not closed.")


def _refuse_split_numbers(path: Path, rows: Rows, column: int) -> None:
    """Between commas 1,5 is two cells, unless other rows show that the next column has numbers."""
    pairs = [(n, row[column], row[column + 1]) for n, row in rows if row[column + 1].isdigit()]
    if not any("." in whole or not whole for _, whole, _ in pairs):
        for number, whole, rest in (pair for pair in pairs if pair[1].isdigit()):
            raise CrackError(
                f"Line {number} of {path}: {whole},{rest} may be one number or two. "
                f"Write {whole}.{rest}, or {whole}.0,{rest}."
            )


def read_scales(path: PathLike, names: Collection[str], folder: str = "") -> dict[str, ScaleInput]:
    """Each image's scale from a CSV or xlsx file, by its name among `names`.

    The names are paths below a folder that is called `folder`.
    """
    path, known = Path(path), _Names(names, folder)
    (heading, *rows), delimiter = _table(path)
    header = heading[1]
    roles = list(map(_role, header))
    columns = [(n, kind) for n, role in enumerate(roles) for kind in KINDS if role == kind]
    unread = [n for n, role in enumerate(roles) if role not in KINDS and LIKE_A_SCALE.search(role)]
    if delimiter:
        _refuse_swallowed_rows(path, [heading, *rows], delimiter, known)
    for column, _ in columns if delimiter == "," else ():
        _refuse_split_numbers(path, rows, column)
    scales: dict[str, ScaleInput] = {}
    for number, row in rows:
        where, written = f"Line {number} of {path}", row[roles.index("image")]
        given = [(kind, row[column]) for column, kind in columns if row[column]]
        if not given and (lost := [header[n] for n in unread if re.search(r"\d", row[n])]):
            raise CrackError(
                f"{where} has its scale under '{lost[0]}', which is not read. "
                "Give it under 'mm_per_pixel' or 'distance_m'."
            )
        if not (meant := known.meant_by(written)):
            raise CrackError(f"{where} names '{written}', which is not among the images.")
        if meant[1:]:
            raise CrackError(f"{where} names '{written}', which may be {meant[0]} or {meant[1]}.")
        for kind, text in given:
            if text.casefold() in NONE:
                scale = replace(UNSCALED, source=path.name)
            elif SMALLEST <= (value := number_in(text)) <= LARGEST:
                scale = ScaleInput(kind, value, path.name)
            else:
                raise CrackError(
                    f"{where}: '{text}' is not a number from {SMALLEST:g} to {LARGEST:g}."
                )
            if scales.setdefault(meant[0], scale) != scale:
                raise CrackError(f"{where} gives '{written}' a second, different scale.")
    return scales
