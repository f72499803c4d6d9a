"""Whether a photograph could show a fine crack at all."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import ndimage

PATCH, PATCHES_A_SIDE, FEWEST_PATCHES = 128, 6, 3
NEAR, FAR = 1.0, 3.0
DARKEST, BRIGHTEST, LEAST_DETAIL, MOST_BLUR = 35, 250, 0.04, 2.2
SMALLEST_SIDE, MOST_NOISE, LEAST_COVERED = 32, 3, 0.03


def _corners(shape: tuple[int, ...], side: int, most: int) -> list[tuple[int, ...]]:
    starts = (np.linspace(0, max(n - side, 0), np.clip(n // side, 1, most)) for n in shape)
    return list(product(*(along.astype(int) for along in starts)))


def _patches(grey: np.ndarray, missing: np.ndarray | None) -> list[np.ndarray]:
    """Squares spread over what holds data, smaller where that is narrow; none if none fits."""
    if missing is None:
        corners = _corners(grey.shape, PATCH, PATCHES_A_SIDE)
        return [grey[y : y + PATCH, x : x + PATCH] for y, x in corners]
    for side in (PATCH, PATCH // 2, SMALLEST_SIDE):
        corners = _corners(grey.shape, side, max(grey.shape))
        squares = (np.s_[y : y + side, x : x + side] for y, x in corners)
        whole = [grey[square] for square in squares if not missing[square].any()]
        if len(whole) >= FEWEST_PATCHES:
            break
    count = min(len(whole), PATCHES_A_SIDE**2)
    return [whole[n] for n in np.linspace(0, len(whole) - 1, count).astype(int)]


@dataclass(frozen=True)
class Quality:
    brightness: float
    detail: float  # the grain's slope, in grey levels a pixel
    blur: float  # in pixels, as a Gaussian's spread
    side: int
    covered: float = 1.0  # the share of the picture that holds data

    @classmethod
    def of(cls, grey: np.ndarray, missing: np.ndarray | None = None) -> "Quality":
        """Medians over patches. Blur flattens fine slopes far more than coarse ones."""
        covered = 1.0 if missing is None else 1 - float(np.count_nonzero(missing) / missing.size)
        patches = np.array(_patches(grey, missing), "f4")
        if not len(patches):
            return cls(0.0, 0.0, 0.0, 0, covered)

        # A sensor's noise is sharp however blurred the picture is.
        finest = ndimage.correlate(patches, np.outer((1, -2, 1), (1, -2, 1))[None]) / 6
        noise = np.minimum(np.mean(finest**2, (1, 2)), MOST_NOISE**2)

        def slopes(sigma: float) -> np.ndarray:
            squares = sum(
                ndimage.gaussian_filter(patches, sigma, order, axes=(1, 2)) ** 2
                for order in ((0, 1), (1, 0))
            )
            return np.maximum(np.mean(squares, (1, 2)) - noise / (4 * np.pi * sigma**4), 1e-4)

        near, far = slopes(NEAR), slopes(FAR)
        ratio = np.maximum(near / far, 1.05)
        variance = np.median((FAR**2 - ratio * NEAR**2) / (ratio - 1))
        brightness, detail = float(np.median(patches)), float(np.median(near) ** 0.5)
        return cls(brightness, detail, float(max(variance, 0) ** 0.5), min(grey.shape), covered)

    @property
    def fault(self) -> str | None:
        faults = {
            "almost all blank": self.covered < LEAST_COVERED,
            "too small": self.side < SMALLEST_SIDE,
            "too dark": self.brightness < DARKEST,
            "overexposed": self.brightness > BRIGHTEST,
            "too blurred": self.blur > MOST_BLUR or self.detail < LEAST_DETAIL,
        }
        return next((name for name, holds in faults.items() if holds), None)

    @property
    def finest(self) -> float:
        """The width in pixels from which a dark crack is found."""
        return max(1.0, 1.5 * self.blur)  # `blur` reads low, as concrete is finely grained
