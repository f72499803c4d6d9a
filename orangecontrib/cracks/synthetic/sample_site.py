"""Generated whole photographs of a small bridge, for the inspection tutorial."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter
from PIL.ExifTags import IFD, Base

from ..environment import cache_folder
from ..files import replacing
from ..progress import Progress, Step, silent
from .drawn_cracks import crack_path
from .lookalikes import holes, joint, stain
from .samples import concrete
from .strokes import blur, shade, stroke, wobble

VERSION = 1
HEIGHT, WIDTH = 1536, 2048
MM_PER_PIXEL = 0.08
# Each photograph's surface, its cracks' widths in pixels, and what went wrong in taking it.
PHOTOGRAPHS = {
    "abutment/east.jpg": ("wall", (8, 2.2), None),
    "abutment/west.jpg": ("wall", (), None),
    "deck/span 1.jpg": ("deck", (2.4, 1.2, 3.2), None),
    "deck/span 2.jpg": ("deck", (), "blur"),
    "pier/base.jpg": ("wall", (13, 5, 2), None),
    "pier/cap.jpg": ("deck", (), "dark"),
}


def with_crack(image: np.ndarray, rng: Generator, centre: np.ndarray, width: float) -> np.ndarray:
    """The image with a roughly upright crack through `centre` (x, y), `width` pixels at most."""
    angle, length = np.pi / 2 + rng.normal(0, 0.35), 450 + 80 * width
    lines = [(crack_path(rng, centre, angle, length, 1 + width / 8), width)]
    if width > 6:
        branch = crack_path(rng, centre, angle + 0.7, length / 2)
        lines.append((branch[len(branch) // 2 :], width / 3))
    shape = len(image), image.shape[1]
    cover = np.zeros(shape, np.float32)
    for path, widest in lines:
        swell = np.sin(np.linspace(0.25, np.pi - 0.25, len(path))) ** 0.7
        widths = widest * swell * np.exp(0.06 * wobble(rng, len(path), 25))
        cover = np.maximum(cover, stroke(shape, path, widths))
    return shade(image, -0.75 * blur(cover, 0.7))


def _photograph(
    number: int, surface: str, widths: tuple[float, ...], fault: str | None
) -> Image.Image:
    rng = np.random.default_rng([VERSION, number])
    image = holes(stain(concrete(surface, number, rng, WIDTH)[:HEIGHT], rng), rng)
    if not widths:
        image = joint(image, rng)
    for place, width in enumerate(widths, 1):
        centre = np.array([WIDTH * place / (len(widths) + 1), HEIGHT * rng.uniform(0.4, 0.6)])
        image = with_crack(image, rng, centre, width)
    picture = Image.fromarray(image // 8 if fault == "dark" else image)
    return picture.filter(ImageFilter.GaussianBlur(6)) if fault == "blur" else picture


def site_folder(progress: Progress = silent) -> Path:
    """The folder of the sample bridge's photographs. Missing ones are generated first."""
    folder = cache_folder() / f"generated-bridge-{VERSION}"
    for number, (name, recipe) in enumerate(PHOTOGRAPHS.items()):
        if not (folder / name).exists():
            progress(Step(number / len(PHOTOGRAPHS), "Generating sample photographs"))
            exif = Image.Exif()
            exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"2025:05:06 10:{number * 7:02}:00"
            with replacing(folder / name) as scratch:
                _photograph(number, *recipe).save(scratch, quality=92, exif=exif)
    return folder
