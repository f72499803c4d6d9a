"""Whether a photograph could show a fine crack at all."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import ndimage

PATCH, PATCHES_A_SIDE = 128, 6
NEAR, FAR = 1.0, 3.0
DARKEST, BRIGHTEST, LEAST_DETAIL, MOST_BLUR = 35, 250, 0.04, 2.2
SMALLEST_SIDE, MOST_NOISE = 32, 3


@dataclass(frozen=True)
class Quality:
    brightness: float
    detail: float  # the grain's slope, in grey levels a pixel
    blur: float  # in pixels, as a Gaussian's spread
    side: int

    @classmethod
    def of(cls, grey: np.ndarray) -> "Quality":
        """Medians over patches. Blur flattens fine slopes far more than coarse ones."""
        starts = (
            np.linspace(0, max(n - PATCH, 0), np.clip(n // PATCH, 1, PATCHES_A_SIDE)).astype(int)
            for n in grey.shape
        )
        patches = np.array([grey[y : y + PATCH, x : x + PATCH] for y, x in product(*starts)], "f4")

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
        figures = np.median(patches), np.median(near) ** 0.5, max(variance, 0) ** 0.5
        return cls(float(figures[0]), float(figures[1]), float(figures[2]), min(grey.shape))

    @property
    def fault(self) -> str | None:
        faults = {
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
