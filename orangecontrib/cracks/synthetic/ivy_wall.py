"""Generated photographs of a wall whose dead ivy passes for cracks, for the teaching tutorial."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from ..environment import cache_folder
from ..files import replacing
from ..progress import Progress, Step, silent
from .drawn_cracks import crack_path
from .sample_site import with_crack
from .samples import concrete
from .strokes import blur, shade, stroke

VERSION = 1
HEIGHT, WIDTH = 768, 1024
PHOTOGRAPHS = 12  # each has a stem, and two in three have a crack
STEM_TINT = np.array([0.62, 0.85, 1.3])  # how much of red, green and blue a stem takes away


def _with_stem(image: np.ndarray, rng: Generator, centre: np.ndarray) -> np.ndarray:
    angle, width = np.pi / 2 + rng.normal(0, 0.2), rng.uniform(2.5, 4.5)
    path = crack_path(rng, centre, angle, rng.uniform(450, 700), 1.5)
    cover = stroke(image.shape[:2], path, np.linspace(width, width / 1.5, len(path)))
    return shade(image, -0.6 * blur(cover, 0.8), STEM_TINT)


def ivy_photograph(number: int) -> tuple[np.ndarray, np.ndarray]:
    """A photograph as RGB, and the mask of its crack."""
    rng = np.random.default_rng([VERSION, PHOTOGRAPHS, number])
    stem, crack = rng.permutation([(0.25 * WIDTH, HEIGHT / 2), (0.75 * WIDTH, HEIGHT / 2)])
    image = before = _with_stem(concrete("wall", number % 3, rng, WIDTH)[:HEIGHT], rng, stem)
    if number % 3 < 2:
        image = with_crack(image, rng, crack, rng.uniform(2, 5))
    return image, image[..., 1] < 0.85 * before[..., 1]


def ivy_folder(progress: Progress = silent) -> Path:
    """The folder of the wall's photographs. Missing ones are generated first."""
    folder = cache_folder() / f"generated-ivy-{VERSION}"
    for number in range(PHOTOGRAPHS):
        if not (path := folder / f"wall {number + 1:02}.jpg").exists():
            progress(Step(number / PHOTOGRAPHS, "Generating sample photographs"))
            with replacing(path) as scratch:
                Image.fromarray(ivy_photograph(number)[0]).save(scratch, quality=92)
    return folder
