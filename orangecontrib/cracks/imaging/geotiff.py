"""The size of a GeoTIFF's pixels."""

import io
import math
from typing import Any

import numpy as np
import tifffile

from .found_scale import FoundScale

SOURCE = "the GeoTIFF's pixel size"
PROJECTED, GEOGRAPHIC = 1, 2  # values of GTModelTypeGeoKey
METRE, OWN_UNIT = 9001, 32767
MILLIMETRES = {
    METRE: 1000.0,
    9002: 304.8,
    9003: 1200_000 / 3937,
}  # by EPSG unit; the last two: feet
# Newer files leave the unit to their EPSG code. These are in metres: UTM's zones on the usual
# datums, and some national grids.
METRIC = {*range(32601, 32661), *range(32701, 32761), *range(25828, 25839), *range(26901, 26924)}
METRIC |= {*range(7846, 7860), *range(28348, 28359), *range(31466, 31470)}
METRIC |= {2056, 2154, 2157, 2180, 2193, 3006, 3067, 3794, 5514, 21781, 27700, 28992, 31370}
MERCATOR = (3395, 3785, 3857)  # EPSG codes whose metres are true only at the equator
EARTH_RADIUS = 6_378_137  # metres
ERROR = 0.005  # no usual projection stretches its own area by more


def _to_map(keys: dict[str, Any]) -> np.ndarray | None:
    """The 2 by 3 matrix from a pixel (x, y, 1) to map coordinates."""
    if "ModelTransformation" in keys:
        return np.reshape(keys["ModelTransformation"], (4, 4))[:2, [0, 1, 3]]
    if "ModelPixelScale" not in keys:
        return None
    across, down = keys["ModelPixelScale"][:2]
    x, y, _, east, north, _ = np.ravel(keys.get("ModelTiepoint", np.zeros(6)))[:6]
    return np.array([(across, 0, east - x * across), (0, -down, north + y * down)])


def _unit(keys: dict[str, Any]) -> float | None:
    """The millimetres in one unit of the map."""
    is_metric = keys.get("ProjectedCSTypeGeoKey") in {*METRIC, *MERCATOR}
    unit = keys.get("ProjLinearUnitsGeoKey", METRE if is_metric else 0)
    if unit == OWN_UNIT and "ProjLinearUnitSizeGeoKey" in keys:
        return 1000 * float(keys["ProjLinearUnitSizeGeoKey"])
    return MILLIMETRES.get(unit)


def _scale(keys: dict[str, Any]) -> FoundScale | None:
    if (to_map := _to_map(keys)) is None:
        return None
    if keys.get("GTModelTypeGeoKey") == GEOGRAPHIC:
        return FoundScale("its map coordinates are in degrees")
    if (unit := _unit(keys)) is None:
        return FoundScale("the unit of its map coordinates is not stated")
    names = " ".join(str(keys.get(key, "")) for key in ("GTCitationGeoKey", "PCSCitationGeoKey"))
    if keys.get("ProjectedCSTypeGeoKey") in MERCATOR or "Pseudo" in names or "Web_Merc" in names:
        unit /= math.cosh(to_map[1, 2] / EARTH_RADIUS)
    if not (np.isfinite(to_map).all() and 1e-9 < abs(np.linalg.det(to_map[:, :2] * unit)) < 1e12):
        raise ValueError("no pixel has such a size")
    # A turn or a mirror changes no length, so only the triangular factor is kept.
    steps = np.linalg.qr(to_map[:, :2] * unit)[1]
    steps *= np.sign(np.diag(steps))[:, None]
    if np.allclose(steps, steps[0, 0] * np.eye(2), 0, 1e-4 * steps[0, 0]):
        steps = steps[0, 0] * np.eye(2)
    return FoundScale(SOURCE, [*steps[0].tolist(), 0, *steps[1].tolist(), 0, 0, 0, 1], ERROR)


def geotiff_scale(content: bytes) -> FoundScale | None:
    """The scale in a file's map coordinates; None if it is no GeoTIFF."""
    if content[:2] not in (b"II", b"MM"):
        return None
    try:
        with tifffile.TiffFile(io.BytesIO(content)) as file:
            is_preview = file.pages.first.is_reduced  # whose pixels have another size
            return None if is_preview else _scale(file.geotiff_metadata or {})
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return FoundScale("its map coordinates are damaged")
