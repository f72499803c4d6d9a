"""A scale that an image holds itself, on a scale card or in its map coordinates."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FoundScale:
    """Without a `homography` there is no scale, and `source` says why."""

    source: str
    homography: list[float] | None = None  # row by row, from a pixel (x, y, 1) to millimetres
    error: float = 0.0  # as a share
    # A pixel (x, y), and the share by which the error grows with each pixel of distance from it.
    spread: list[float] | None = None
