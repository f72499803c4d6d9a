"""Brightness across a line, and the width that it shows."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

SAMPLES = 41
FLANK = 4  # samples at each end that give the concrete's own brightness
ACROSS = np.linspace(-1, 1, SAMPLES)
# What is usual, and how much it varies: a lens's blur in pixels, and the light that a crack takes.
USUAL_BLUR, BLUR_SPREAD = 0.8, 0.45
USUAL_DEPTH, DEPTH_SPREAD = 0.7, 0.15
MISFIT = 0.012  # of a profile's peak


def normals_of(points: np.ndarray, smoothing: float) -> np.ndarray:
    steps = ndimage.gaussian_filter1d(np.gradient(points, axis=0), smoothing, 0, mode="nearest")
    return steps[:, ::-1] * (-1, 1) / np.maximum(np.linalg.norm(steps, axis=1), 1e-9)[:, None]


def brightness(
    grey: np.ndarray, points: np.ndarray, normals: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """One row for each point (x, y), at `offsets` along its normal."""
    x, y = (points[:, axis, None] + normals[:, axis, None] * offsets for axis in (0, 1))
    return ndimage.map_coordinates(grey, [y, x], np.float32, order=1, mode="nearest")


def darkness(light: np.ndarray) -> np.ndarray:
    """The share of the flanks' light that is missing."""
    left, right = light[:, :FLANK].mean(1), light[:, -FLANK:].mean(1)
    flanks = left[:, None] + (right - left)[:, None] * (ACROSS + 1) / 2
    return 1 - (light + 1) / (flanks + 1)


@dataclass(frozen=True)
class Dips:
    """The dark dip in each of many profiles; lengths are in pixels."""

    peak: np.ndarray
    centre: np.ndarray
    apparent: np.ndarray  # its width at half its depth
    area: np.ndarray

    @classmethod
    def of(cls, dark: np.ndarray, reach: np.ndarray, half: np.ndarray) -> "Dips":
        """Profiles span `reach` to either side, and the dip is expected within `half`."""
        offsets, step = ACROSS * reach[:, None], 2 * reach / (SAMPLES - 1)
        rows, columns = np.arange(len(dark)), np.arange(SAMPLES)
        deepest = np.where(np.abs(offsets) <= half[:, None] + 1, dark, -np.inf).argmax(1)
        peak = np.maximum(dark[rows, deepest], 1e-3)
        above = dark - peak[:, None] / 2
        # Rubble may lie in a wide crack, and is no edge.
        outside = (above < 0) & (np.abs(offsets) > half[:, None] * 0.6 - 1.5)
        first = np.where(outside & (columns < deepest[:, None]), columns, 0).max(1)
        last = np.where(outside & (columns > deepest[:, None]), columns, SAMPLES - 1).min(1)

        def edge(out: np.ndarray, inwards: int) -> np.ndarray:
            a, b = above[rows, out], above[rows, out + inwards]
            return offsets[rows, out] + inwards * step * np.clip(-a / np.maximum(b - a, 1e-6), 0, 1)

        left, right = edge(first, 1), edge(last, -1)
        centre, apparent = (left + right) / 2, np.maximum(right - left, 0)
        within = np.abs(offsets - centre[:, None]) < apparent[:, None] + 0.5
        return cls(peak, centre, apparent, np.maximum((dark * within).sum(1) * step, 0))


def blur_and_depth(dark: np.ndarray, reach: float, apparent: float) -> tuple[float, float]:
    """Fits a blurred slot to one profile.

    A thin black crack looks much like a wider grey one, so what is usual has a say.
    """
    offsets = ACROSS * reach
    blurs = np.geomspace(0.35, max(1.2, apparent / 2.2), 18)[:, None, None]
    halves = (np.linspace(0.04, 1.08, 40) * apparent / 2)[None, :, None]
    slots = special.ndtr((halves - offsets) / blurs) - special.ndtr((-halves - offsets) / blurs)
    slots, dark = slots - slots.mean(2, keepdims=True), dark - dark.mean()
    depths = np.clip(slots @ dark / (slots**2).sum(2), 0.01, 1)
    misfit = ((slots * depths[..., None] - dark) ** 2).sum(2) / (MISFIT * np.ptp(dark) + 1e-4) ** 2
    oddness = (np.log(blurs[..., 0] / USUAL_BLUR) / BLUR_SPREAD) ** 2
    cost = misfit / 2 + oddness + ((depths - USUAL_DEPTH) / DEPTH_SPREAD) ** 2
    weights = np.exp((cost.min() - cost) / 2)
    weights /= weights.sum()
    return float((weights * blurs[..., 0]).sum()), float(1 / (weights / depths).sum())
