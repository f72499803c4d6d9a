"""How large a pixel is on the concrete, and how that is known."""

import csv
import math
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..errors import CrackError
from ..files import PathLike
from ..imaging.exif import Capture

LENS_ERROR = 0.1  # of a scale from distance: the stated focal length holds only from afar
CLICK_ERROR = 2  # pixels
Kind = Literal["mm_per_pixel", "distance_m"]
KINDS: tuple[Kind, ...] = ("mm_per_pixel", "distance_m")


@dataclass(frozen=True)
class Scale:
    mm_per_pixel: float
    source: str
    error: float = 0.0  # as a share

    def span(self, low: float, high: float) -> tuple[float, float]:
        """A range of pixels in millimetres, widened by the scale's own error."""
        size = self.mm_per_pixel
        return low * size * (1 - self.error), high * size * (1 + self.error)


@dataclass(frozen=True)
class ScaleInput:
    """What the user said: a scale itself, or the distance from the camera."""

    kind: Kind
    value: float
    source: str
    error: float = 0.0

    def scale(self, capture: Capture) -> Scale | None:
        if not 0 < self.value < math.inf:
            return None
        if self.kind == "mm_per_pixel":
            return Scale(self.value, self.source, self.error)
        working = self.value * 1000 - (capture.focal_mm or 0)
        if not capture.focal_px or working <= 0:
            return None
        source = f"{self.value:g} m away ({self.source}), and the EXIF focal length"
        return Scale(working / capture.focal_px, source, LENS_ERROR)


def clicked_scale(pixels: float, millimetres: float) -> ScaleInput:
    source = f"two clicks {millimetres:g} mm apart"
    return ScaleInput("mm_per_pixel", millimetres / pixels, source, CLICK_ERROR / pixels)


def _table(path: Path) -> list[tuple[int, dict[str, str]]]:
    """The rows below the header, with their numbers."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeError as error:
        raise CrackError(f"{path} is not UTF-8. Save it as 'CSV UTF-8'.") from error
    for start, line in enumerate(lines):
        delimiter = max(",;\t", key=line.count)
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        header = [re.sub(r"[\W_]+", "_", cell.casefold()).strip("_") for cell in cells]
        if "image" in header and set(KINDS) & set(header):
            rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
            numbered = [(n, row) for n, row in enumerate(rows, start + 2) if "".join(row).strip()]
            if long := [n for n, row in numbered if "".join(row[len(header) :]).strip()]:
                raise CrackError(f"Line {long[0]} of {path} has more values than the header.")
            return [
                (n, dict(zip(header, map(str.strip, row), strict=False))) for n, row in numbered
            ]
    raise CrackError(f"{path} needs the columns 'image' and 'mm_per_pixel' or 'distance_m'.")


def read_scales(path: PathLike, names: Collection[str]) -> dict[str, ScaleInput]:
    """From a CSV file, by the images' paths below their folder."""
    scales: dict[str, ScaleInput] = {}
    known = {unicodedata.normalize("NFC", name): name for name in names}
    for number, row in _table(Path(path)):
        where, written = f"Line {number} of {path}", row.get("image", "")
        name = known.get(
            unicodedata.normalize("NFC", written).replace("\\", "/").removeprefix("./")
        )
        if name is None:
            raise CrackError(f"{where} names '{written}', which is not among the images.")
        for kind in (kind for kind in KINDS if row.get(kind)):
            try:
                value = float(row[kind].replace(",", "."))
            except ValueError:
                value = math.nan
            if not 0 < value < math.inf:
                raise CrackError(f"{where}: '{row[kind]}' is not a number above zero.")
            scale = ScaleInput(kind, value, Path(path).name)
            if scales.setdefault(name, scale) != scale:
                raise CrackError(f"{where} gives '{written}' a second, different scale.")
    return scales
