"""Filling missing pixels with featureless surface, so that networks see no edge there."""

from itertools import product

import numpy as np
from PIL import Image, ImageChops
from scipy import ndimage

COARSER, TONE_CELLS = 8, 9
GRAIN, MOST_PIECES = 64, 100


def _tone(picture: Image.Image, gaps: Image.Image) -> Image.Image:
    """A smooth picture of the nearest surface's mean colour. `picture` must be black in `gaps`."""
    share = 1 - np.asarray(gaps.reduce(COARSER), np.float32) / 255
    window = TONE_CELLS, TONE_CELLS, 1
    sums = ndimage.uniform_filter(np.dstack([np.asarray(picture.reduce(COARSER)), share]), window)
    sparse = sums[..., 3] < sums[..., 3].max() / 4
    nearest = ndimage.distance_transform_edt(sparse, return_distances=False, return_indices=True)
    sums = ndimage.uniform_filter(sums[tuple(nearest)], window)
    tones = np.clip(sums[..., :3] / np.maximum(sums[..., 3:], 1e-6), 0, 255).round()
    return Image.fromarray(tones.astype(np.uint8)).resize(picture.size, Image.Resampling.BILINEAR)


def _grain(pixels: np.ndarray, missing: np.ndarray) -> Image.Image:
    """Noise around grey level 128 with the texture of an even patch of the surface.

    The noise has the patch's spectrum with random phases, so it repeats none of its shapes.
    """
    height, width = missing.shape
    corners = product(*(range(0, n - GRAIN + 1, GRAIN) for n in missing.shape))
    squares = (np.s_[y : y + GRAIN, x : x + GRAIN] for y, x in corners)
    whole = [pixels[square] for square in squares if not missing[square].any()]
    if not whole:
        return Image.new("RGB", (width, height), (128, 128, 128))
    pieces = sorted(whole[:: len(whole) // MOST_PIECES + 1], key=lambda p: p[..., 1].std())
    piece = pieces[len(pieces) // 4]
    spectrum = np.fft.fft2(piece - piece.mean((0, 1)), axes=(0, 1))
    phases = np.fft.fft2(np.random.default_rng(0).normal(size=(GRAIN, GRAIN)))[..., None]
    noise = np.fft.ifft2(spectrum * phases / abs(phases), axes=(0, 1)).real
    tile = np.clip(128.5 + noise, 0, 255).astype(np.uint8)
    return Image.fromarray(np.pad(tile, ((0, height - GRAIN), (0, width - GRAIN), (0, 0)), "wrap"))


def filled(pixels: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """A copy of RGB `pixels`, filled with nearby colour and texture where `missing` is true.

    The texture is needed because a detector would take a flat fill for an anomaly.
    """
    picture, gaps = Image.fromarray(pixels), Image.fromarray(missing).convert("L")
    picture.paste(0, mask=gaps)
    plain = ImageChops.add(_tone(picture, gaps), _grain(pixels, missing), offset=-128)
    picture.paste(plain, mask=gaps)
    return np.asarray(picture)
