"""Brightness across a line, and the dark dip that a crack makes in it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

SPACING = 1.5  # pixels between profiles
SAMPLES = 41
ACROSS = np.linspace(-1, 1, SAMPLES)
FLANK = 12  # samples at each end that give the concrete's own brightness
FOOT = 0.2  # of a dip's depth; below it lies the grain
FAINTEST = 0.03  # of the light
LEAST_RISE = 0.15  # of a dip's lower side, against its higher one


def smooth(values: np.ndarray, pixels: float) -> np.ndarray:
    """Along a line with a row for each profile."""
    return ndimage.gaussian_filter1d(values, pixels / SPACING, 0, mode="nearest")


def normals_of(points: np.ndarray, smoothing: float) -> np.ndarray:
    steps = ndimage.gaussian_filter1d(np.gradient(points, axis=0), smoothing, 0, mode="nearest")
    return steps[:, ::-1] * (-1, 1) / np.maximum(np.linalg.norm(steps, axis=1), 1e-9)[:, None]


def brightness(
    grey: np.ndarray, points: np.ndarray, normals: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """One row for each point (x, y), at `offsets` along its normal."""
    x, y = (points[:, axis, None] + normals[:, axis, None] * offsets for axis in (0, 1))
    return ndimage.map_coordinates(grey, [y, x], np.float32, order=1, mode="nearest")


def _concrete(flank: np.ndarray, darkest: np.ndarray) -> np.ndarray:
    """A flank's brightness, without any pit or other crack that lies in it."""
    plain = np.sort(flank, 1)[:, [-3]]
    kept = flank >= plain - np.maximum((plain - darkest) / 4, plain / 10)
    return np.average(flank, 1, kept, keepdims=True)


def _darkness(light: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of the concrete's light that each sample lacks, and which rows are mere steps."""
    darkest = light[:, FLANK:-FLANK].min(1, keepdims=True)
    left, right = _concrete(light[:, :FLANK], darkest), _concrete(light[:, -FLANK:], darkest)
    flanks = left + (right - left) * np.clip(ACROSS / ACROSS[-FLANK:].mean() + 1, 0, 2) / 2
    steps = np.minimum(left, right) - darkest < LEAST_RISE * (np.maximum(left, right) - darkest)
    return 1 - (light + 1) / (flanks + 1), steps[:, 0]


@dataclass(frozen=True)
class Dips:
    """The dark dip in each of many profiles; lengths are in pixels."""

    peak: np.ndarray
    centre: np.ndarray
    apparent: np.ndarray  # its width at half its depth
    slope: np.ndarray  # how much wider it is at its foot than as far from its bottom
    area: np.ndarray
    seen: np.ndarray  # it is deep enough, and has concrete on both sides

    @classmethod
    def along(cls, grey: np.ndarray, points: np.ndarray, half: np.ndarray, pixels: float) -> "Dips":
        """Across a line, within `half` of which the dip is expected; averaged over `pixels`."""
        offsets = ACROSS * (2.2 * half[:, None] + 5)
        normals = normals_of(points, 2 + np.median(half) / 3)
        dark, steps = _darkness(smooth(brightness(grey, points, normals, offsets), pixels))
        rows, columns, step = np.arange(len(dark)), np.arange(SAMPLES), np.diff(offsets)[:, 0]
        deepest = np.where(np.abs(offsets) <= half[:, None] + 1, dark, -np.inf).argmax(1)[:, None]
        peak = np.maximum(dark[rows, deepest[:, 0]], 1e-3)
        # Rubble may lie in a wide crack, and is no edge.
        beyond = np.abs(offsets) > half[:, None] * 0.6 - 1.5

        def edges(share: float) -> tuple[np.ndarray, np.ndarray]:
            above = dark - peak[:, None] * share
            outside = (above < 0) & beyond
            first = np.where(outside & (columns < deepest), columns, 0).max(1)
            last = np.where(outside & (columns > deepest), columns, SAMPLES - 1).min(1)

            def edge(out: np.ndarray, inwards: int) -> np.ndarray:
                a, b = above[rows, out], above[rows, out + inwards]
                part = np.clip(-a / np.maximum(b - a, 1e-6), 0, 1)
                return offsets[rows, out] + inwards * step * part

            return edge(first, 1), edge(last, -1)

        (left, right), (start, end), core = edges(0.5), edges(FOOT), edges(1 - FOOT)
        inside = np.minimum(offsets - start[:, None], end[:, None] - offsets) / step[:, None] + 0.5
        area = np.maximum((dark * np.clip(inside, 0, 1)).sum(1) * step, 0)
        slope = (end - start) - (core[1] - core[0])
        seen = (peak > FAINTEST) & ~steps
        return cls(peak, (left + right) / 2, np.maximum(right - left, 0), slope, area, seen)
