"""A photograph's quality: whether it is bright and sharp enough to show a fine crack."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import ndimage

PATCH = 128  # pixels a side, of the squares in which quality is measured
PATCHES_PER_SIDE = 6  # at most this many rows and columns of patches
FEWEST_PATCHES = 3  # if fewer fit into the part that holds data, smaller ones are tried

FINE_SIGMA = 1.0  # pixels; the scale of the fine slopes
COARSE_SIGMA = 3.0  # pixels; the scale of the coarse slopes
MOST_NOISE = 3  # grey levels of standard deviation; any more is taken for grain, not noise
LEAST_SQUARED_SLOPE = 1e-4  # (grey levels a pixel) squared; keeps a flat patch's ratio finite
LEAST_SLOPE_RATIO = 1.05  # of fine to coarse squared slopes; at 1 the blur would be infinite

# A photograph beyond any of these limits has a fault.
LEAST_COVERED = 0.03  # the share that holds data
SMALLEST_SIDE = 32  # pixels
DARKEST = 35  # median grey level
BRIGHTEST = 250  # median grey level
LEAST_DETAIL = 0.04  # grey levels a pixel
MOST_BLUR = 2.2  # pixels of Gaussian sigma

FINEST_WIDTH = 1.0  # pixels; the finest crack that is found in a sharp photograph
WIDTH_PER_BLUR = 1.5  # pixels of width for each of blur, which reads low on fine-grained concrete


def _corners(shape: tuple[int, ...], side: int, most: int) -> list[tuple[int, ...]]:
    """The top left pixels (row, column) of evenly spread squares, up to `most` each way."""
    starts = (np.linspace(0, max(n - side, 0), np.clip(n // side, 1, most)) for n in shape)
    return list(product(*(along.astype(int) for along in starts)))


def _patches(grey: np.ndarray, missing: np.ndarray | None) -> list[np.ndarray]:
    """Squares of `grey`, spread over the part that holds data.

    They are smaller if that part is narrow, and the list is empty if not even the smallest fits.
    """
    if missing is None:
        corners = _corners(grey.shape, PATCH, PATCHES_PER_SIDE)
        return [grey[y : y + PATCH, x : x + PATCH] for y, x in corners]
    for side in (PATCH, PATCH // 2, SMALLEST_SIDE):
        corners = _corners(grey.shape, side, max(grey.shape))
        squares = (np.s_[y : y + side, x : x + side] for y, x in corners)
        whole = [grey[square] for square in squares if not missing[square].any()]
        if len(whole) >= FEWEST_PATCHES:
            break
    count = min(len(whole), PATCHES_PER_SIDE**2)
    return [whole[n] for n in np.linspace(0, len(whole) - 1, count).astype(int)]


@dataclass(frozen=True)
class Quality:
    """The measures that tell whether a photograph can be assessed."""

    brightness: float  # the median grey level, from 0 to 255
    detail: float  # the slope of the concrete's grain, in grey levels a pixel
    blur: float  # a Gaussian's sigma, in pixels
    side: int  # the shorter side, in pixels; 0 if no patch fits into the part that holds data
    covered: float = 1.0  # the share of the picture that holds data

    @classmethod
    def of(cls, grey: np.ndarray, missing: np.ndarray | None = None) -> "Quality":
        """The quality of a grey photograph, as medians over patches of it.

        `missing` is true for the pixels that hold no data. Blur is estimated from the ratio of
        fine to coarse slopes, because it flattens the fine ones far more.
        """
        covered = 1.0 if missing is None else 1 - float(np.count_nonzero(missing) / missing.size)
        patches = np.array(_patches(grey, missing), "f4")
        if not len(patches):
            return cls(0.0, 0.0, 0.0, 0, covered)

        # A sensor's noise is sharp however blurred the picture is, so its part is subtracted.
        # The kernel is divided by its norm, 6, to keep the noise's variance.
        finest = ndimage.correlate(patches, np.outer((1, -2, 1), (1, -2, 1))[None]) / 6
        noise = np.minimum(np.mean(finest**2, (1, 2)), MOST_NOISE**2)

        def slopes(sigma: float) -> np.ndarray:
            """Each patch's mean squared slope at a scale of `sigma` pixels, without the noise."""
            squares = sum(
                ndimage.gaussian_filter(patches, sigma, order, axes=(1, 2)) ** 2
                for order in ((0, 1), (1, 0))
            )
            from_noise = noise / (4 * np.pi * sigma**4)
            return np.maximum(np.mean(squares, (1, 2)) - from_noise, LEAST_SQUARED_SLOPE)

        fine, coarse = slopes(FINE_SIGMA), slopes(COARSE_SIGMA)
        ratio = np.maximum(fine / coarse, LEAST_SLOPE_RATIO)
        variance = np.median((COARSE_SIGMA**2 - ratio * FINE_SIGMA**2) / (ratio - 1))
        brightness, detail = float(np.median(patches)), float(np.median(fine) ** 0.5)
        return cls(brightness, detail, float(max(variance, 0) ** 0.5), min(grey.shape), covered)

    @property
    def fault(self) -> str | None:
        """Why the photograph cannot be assessed, such as "too dark"; None if it can be."""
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
        """The width in pixels of the finest dark crack that can be found in this photograph."""
        return max(FINEST_WIDTH, WIDTH_PER_BLUR * self.blur)
