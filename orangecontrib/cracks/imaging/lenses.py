"""The focal length in pixels, where EXIF can be trusted to give it."""

import math
import re
from collections.abc import Mapping
from typing import Any

from PIL.ExifTags import Base

FILM_DIAGONAL_MM = math.hypot(36, 24)
MM_A_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}  # by EXIF's FocalPlaneResolutionUnit
CAMERA_SHAPES = (4 / 3, 3 / 2, 16 / 9)
# Widths in millimetres. Sensors of the shape 3:2 come in few sizes, from one inch to medium format.
SENSORS_3_2 = ((12.8, 13.6), (22, 23.9), (27, 29), (35, 37.5), (43, 46))
OTHER_SENSORS = ((4, 55),)
SMALL_SENSOR, ITS_LARGEST_PIXEL = 15, 0.0035  # widths in millimetres
# Long sides, in pixels, that suggest that a 3:2 picture was resized on export.
EXPORT_SIZES = (1024, 1280, 1600, 1920, 2000, 2048, 2400, 2560, 3000, 3840, 4000, 4096)
EDITORS = re.compile(
    r"adobe|photoshop|lightroom|gimp|darktable|rawtherapee|capture one|affinity|pixelmator|luminar"
    r"|snapseed|picasa|irfan|xnview|acdsee|faststone|paint|magick|dxo|corel|photoscape|digikam"
    r"|shotwell|gthumb|krita|zoner|editor|\bi?photos?\b|preview|quicktime|^google$",
    re.IGNORECASE,
)
NO_FOCAL_LENGTH = "its EXIF has no usable focal length"


def _has_shape(size: list[int], shape: float) -> bool:
    return abs(size[1] / size[0] / shape - 1) < 0.02


def _sign_of_editing(tags: Mapping[int, Any], size: list[int]) -> str | None:
    """The reason to think that the picture was cropped or resized, as a clause; None if none.

    `size` is (short side, long side) in pixels. EXIF cannot tell a crop from a smaller copy.
    """
    taken = sorted(tags.get(tag, 0) for tag in (Base.ExifImageWidth, Base.ExifImageHeight))
    if all(taken) and max(taken[0] / size[0], taken[1] / size[1]) > 1.02:
        return f"it was cropped or resized from {taken[1]} by {taken[0]} pixels"
    if all(taken) and min(taken[0] / size[0], taken[1] / size[1]) < 0.98:
        return f"it was enlarged from {taken[1]} by {taken[0]} pixels"
    if EDITORS.search(software := str(tags.get(Base.Software, "")).strip("\0 ")):
        return f"it was saved by {software}, which may have cropped or resized it"
    if not any(_has_shape(size, shape) for shape in CAMERA_SHAPES):
        return "its shape is that of a crop or a panorama"
    return None


def _is_a_sensor(size: list[int], density: float) -> bool:
    """Whether `size` pixels at `density` pixels per millimetre fit a real camera's sensor."""
    width, is_3_2 = size[1] / density, _has_shape(size, 3 / 2)
    if (width < SMALL_SENSOR and 1 / density > ITS_LARGEST_PIXEL) or (
        is_3_2 and size[1] in EXPORT_SIZES
    ):
        return False
    return any(least <= width <= most for least, most in (SENSORS_3_2 if is_3_2 else OTHER_SENSORS))


def focal_length(
    tags: Mapping[int, Any], width: int, height: int
) -> tuple[float | None, str | None]:
    """Return (focal length in pixels, None), or (None, the reason not to trust the EXIF).

    `width` and `height` are in pixels, in either order. Missing or malformed tags raise ordinary
    errors, such as `KeyError`.
    """
    size, film = sorted((width, height)), float(tags.get(Base.FocalLengthIn35mmFilm, 0))
    if film > 0:
        pixels = film * math.hypot(*size) / FILM_DIAGONAL_MM
    else:
        unit = MM_A_UNIT[tags.get(Base.FocalPlaneResolutionUnit, 2)]
        density = float(tags[Base.FocalPlaneXResolution]) / unit
        pixels = float(tags[Base.FocalLength]) * density
    if not 0 < pixels < math.inf:
        return None, NO_FOCAL_LENGTH
    if change := _sign_of_editing(tags, size):
        return None, change
    zoom_is_included = film > 0 and str(tags.get(Base.Make, "")).startswith("Apple")
    if float(tags.get(Base.DigitalZoomRatio, 1)) > 1.02 and not zoom_is_included:
        return None, "it was zoomed digitally, which its focal length may leave out"
    if not film > 0 and not _is_a_sensor(size, density):
        sensor = size[1] / density
        return None, f"it seems resized, as its EXIF implies a sensor {sensor:.2g} mm wide"
    return pixels, None
