"""Batches of crops from the patches, turned and lit in many ways."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from ..imaging.tiles import turned
from ..synthetic.drawn_cracks import draw_crack
from .lessons import IGNORED
from .patches import KIND_SHARES, ON_CRACK, SIDE, Patch

BATCH, CROP = 8, 128  # crops, and pixels a side
DRAWN_SHARE = 0.15  # of the crops off the cracks
GAMMA_SPREAD, COLOUR_SPREAD = 0.15, 0.04  # standard deviations of their logarithms


def _relit(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    gamma, gains = np.exp(rng.normal(0, GAMMA_SPREAD)), np.exp(rng.normal(0, COLOUR_SPREAD, 3))
    levels = np.minimum(255 * np.linspace(0, 1, 256)[:, None] ** gamma * gains, 255)
    return levels.astype(np.float32)[pixels, np.arange(3)]


def _crop(patch: Patch, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    (top, left), way = rng.integers(SIDE - CROP + 1, size=2), int(rng.integers(8))
    pixels, labels = (turned(p[top : top + CROP, left : left + CROP], way) for p in patch[:2])
    if patch.kind != ON_CRACK and rng.random() < DRAWN_SHARE:
        # Cracks unlike the lessons' must stay as they are seen now, and "ignored" asks just that.
        pixels, drawn = draw_crack(pixels, rng)
        labels = np.where(drawn, np.maximum(labels, IGNORED), labels)
    return _relit(pixels, rng), labels


def batches(patches: Sequence[Patch], rng: Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yields without end RGB values as (crop, row, column, colour), and the pixels' labels."""
    kinds, weights = np.array([p.kind for p in patches]), np.array([p.weight for p in patches])
    odds = weights / np.bincount(kinds, weights)[kinds] * np.take(KIND_SHARES, kinds)
    while True:
        chosen = rng.choice(len(patches), BATCH, p=odds / odds.sum()).tolist()
        pixels, labels = zip(*(_crop(patches[number], rng) for number in chosen), strict=True)
        yield np.stack(pixels), np.stack(labels)
