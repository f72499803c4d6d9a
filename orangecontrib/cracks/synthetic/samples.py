"""Generated tiles of concrete, so that the tutorials run without a download.

Results on these tiles say nothing about accuracy on real concrete.
"""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from ..environment import cache_folder
from ..files import replacing
from ..imaging.labels import CRACKED, SOUND
from ..imaging.reading import resize
from ..progress import Progress, Step, silent
from .drawn_cracks import add_crack
from .lookalikes import draw_lookalikes
from .strokes import blur, clouds, log_uniform, shade

VERSION = 1
SIDE = 256
PHOTOGRAPHS, TILES = 30, 14  # source photographs, and tiles from each
CRACK_SHARE = 0.35
# These tiles are mislabelled on purpose, for Label Audit to find.
WRONG_LABELS = ("103-4", "108-9", "114-2", "119-11", "122-6", "127-12")
# Colour, fine grain, relief, and the share covered by exposed stones.
SURFACES = {
    "deck": ((176, 176, 172), 0.028, 0.05, 0.0),
    "wall": ((150, 159, 166), 0.018, 0.018, 0.0),
    "pavement": ((174, 161, 143), 0.05, 0.06, 0.16),
}


def concrete(surface: str, photograph: int, rng: Generator, side: int = SIDE) -> np.ndarray:
    """Uncracked concrete as 8-bit RGB, (side, side, 3). `surface` is a key of `SURFACES`.

    Tiles with the same source `photograph` number share their colour, light and finish.
    """
    look = np.random.default_rng([VERSION, photograph])
    colour, grain, relief, stones = SURFACES[surface]
    shape = (side, side)
    base = np.array(colour) * look.uniform(0.8, 1.12) + look.normal(0, 2.5, 3)
    light = sum(clouds(rng, shape, size) * k for size, k in ((150, 0.025), (30, 0.012), (8, 0.012)))
    light = light + blur(rng.standard_normal(shape), 0.6) * grain * look.uniform(1.4, 2.6)
    bump = look.uniform(2.5, 5)
    height = clouds(rng, shape, bump) + 0.8 * clouds(rng, shape, bump * 1.7)
    if look.random() < 0.3:  # brushed or board-marked
        height += 1.2 * resize(clouds(rng, (side, side // 24), 3), side, side)
    slopes, sun = np.gradient(height), look.uniform(0, 2 * np.pi)
    light += (slopes[0] * np.cos(sun) + slopes[1] * np.sin(sun)) * relief * look.uniform(0.6, 1.8)
    pores = clouds(rng, shape, 3.3) + 0.6 * clouds(rng, shape, 5.9)
    light -= np.clip(pores - look.uniform(2.3, 3), 0, 0.5)
    image = shade(np.broadcast_to(base, (*shape, 3)), light)
    if stones:
        size = look.uniform(5, 9)
        field = clouds(rng, shape, size) + 0.5 * clouds(rng, shape, size * 0.6)
        cover = np.clip((field - look.uniform(0.9, 1.6)) * 5, 0, 1)
        image = shade(
            image, cover * stones * clouds(rng, shape, size * 2), np.array([0.8, 1, 1.15])
        )
    return image


def clutter(rng: Generator) -> np.ndarray:
    """An RGB tile of vegetation, such as a survey photographs by accident beside a structure."""
    shape = (SIDE, SIDE)
    leaves = clouds(rng, shape, rng.uniform(6, 9)) + clouds(rng, shape, rng.uniform(12, 20))
    green = shade(
        np.broadcast_to(rng.normal((78, 104, 56), 5), (*shape, 3)), np.tanh(leaves) * 0.45
    )
    return shade(green, clouds(rng, shape, 30) * 0.15, np.array([1, 0.3, 0.2]))


def sample_tile(surface: str, photograph: int, rng: Generator, cracked: bool) -> np.ndarray:
    """An RGB tile of concrete, with a crack if `cracked`, and sometimes with a look-alike mark."""
    image = concrete(surface, photograph, rng)
    if rng.random() < 0.45:
        image = draw_lookalikes(image, rng)
    while cracked:
        width = log_uniform(rng, 1.1, 12)
        drawn, mask = add_crack(image, rng, width, rng.uniform(0.5, 0.8))
        if mask.sum() > 80 * width:  # otherwise too little of the crack is in the tile
            return drawn
    return image


def sample_folder(progress: Progress = silent) -> Path:
    """The folder of the labelled sample tiles. Missing ones are generated first."""
    folder = cache_folder() / f"generated-samples-{VERSION}"
    for number in range(PHOTOGRAPHS * TILES):
        photograph, tile = 101 + number // TILES, 1 + number % TILES
        name, surface = f"{photograph}-{tile}", list(SURFACES)[photograph % len(SURFACES)]
        rng = np.random.default_rng([VERSION, photograph, tile])
        junk = tile == TILES and photograph % 2 == 1
        cracked = rng.random() < CRACK_SHARE and not junk
        label = CRACKED if cracked != (name in WRONG_LABELS) else SOUND
        path = folder / surface / label / f"{name}.jpg"
        if not path.exists():
            progress(Step(number / (PHOTOGRAPHS * TILES), "Generating sample images"))
            pixels = clutter(rng) if junk else sample_tile(surface, photograph, rng, cracked)
            with replacing(path) as scratch:
                Image.fromarray(pixels).save(scratch, quality=90)
    return folder
