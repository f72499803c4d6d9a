"""When and where a photograph was taken, and through what lens."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from .lenses import NO_FOCAL_LENGTH, focal_length
from .reading import FORMATS


@dataclass(frozen=True)
class Capture:
    """What a photograph's EXIF says about it. A missing or malformed value is None.

    `time` is the camera's clock, as "YYYY-MM-DD HH:MM:SS". `latitude` and `longitude` are in
    degrees, negative to the south and west. The focal length is given in millimetres and in pixels.
    """

    time: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    focal_mm: float | None = None
    focal_px: float | None = None
    doubt: str | None = NO_FOCAL_LENGTH  # why there is no `focal_px`


def _or_none(read: Callable[[], Any]) -> Any:
    """What `read` returns; None if that is NaN, zero or empty, or if a tag is malformed."""
    try:
        value = read()
    except (LookupError, TypeError, ValueError, ZeroDivisionError, AttributeError):
        return None
    return value if value == value and value else None


def _degrees(gps: Mapping[int, Any], tag: int, side: int) -> float:
    degrees, minutes, seconds = map(float, gps[tag])
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if gps[side][0] in "SW" else 1)


def capture_of(content: bytes, shape: tuple[int, int]) -> Capture:
    """Read the time, position and focal length from a file's EXIF.

    `shape` is the decoded photograph's (height, width) in pixels. It is passed in because the
    photograph may not be the file's first page.
    """
    with Image.open(io.BytesIO(content), formats=FORMATS) as image:
        exif = Image.Image.getexif(image)  # the PNG class's own method decodes the whole image
        tags, gps = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)

    def time() -> str:
        text = tags[Base.DateTimeOriginal].strip("\0 ")
        return str(datetime.strptime(text, "%Y:%m:%d %H:%M:%S"))

    return Capture(
        _or_none(time),
        _or_none(lambda: _degrees(gps, GPS.GPSLatitude, GPS.GPSLatitudeRef)),
        _or_none(lambda: _degrees(gps, GPS.GPSLongitude, GPS.GPSLongitudeRef)),
        _or_none(lambda: float(tags[Base.FocalLength])),
        *(_or_none(lambda: focal_length({**exif, **tags}, *shape)) or ()),
    )
