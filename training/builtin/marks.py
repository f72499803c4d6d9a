"""Drawn marks on concrete that are not cracks.

Each function in MARKS returns the marked RGB image and a mask of the lines it drew, or False.
"""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from orangecontrib.cracks.imaging.reading import resize
from orangecontrib.cracks.synthetic import lookalikes
from orangecontrib.cracks.synthetic.strokes import blur, clouds, log_uniform, shade, stroke


def laid_over(image, layer, cover):
    """The image blended with `layer`, a picture or a colour, by each pixel's `cover` (0 to 1)."""
    return (image + (layer - image.astype(np.float32)) * cover[..., None]).astype(np.uint8)


def _changed(before, after):
    return np.abs(after[..., 1].astype(int) - before[..., 1]) > 12


def joints(image, rng):
    """Straight seams, sharp or worn, and now and then a grid of them."""
    shape, marked = image.shape[:2], image
    if rng.random() < 0.4:
        marked = lookalikes.joint(image, rng)
        return marked, _changed(image, marked)
    distance, half = lookalikes.across_line(rng, shape), log_uniform(rng, 0.7, 14)
    if rng.random() < 0.3:
        period = half * 2 + rng.uniform(25, 120)
        distance = (distance + period / 2) % period - period / 2
    wear = clouds(rng, shape, 5) * rng.uniform(0, 0.08) * half
    groove = np.clip((half - np.abs(distance) + wear) / rng.uniform(1, 2.5) + 0.5, 0, 1)
    bevel = (
        np.exp(-(((distance - half * 1.3) / (half * 0.5 + 1)) ** 2))
        * rng.choice([-1, 1, 1])
        * rng.uniform(0.04, 0.22)
    )
    marked = shade(image, bevel - groove * log_uniform(rng, 0.1, 0.85))
    return marked, _changed(image, marked)


def cable(image, rng):
    """A smooth line of one thickness, with a sheen and a shadow, that crosses the picture."""
    shape, angle, width = image.shape[:2], rng.uniform(0, np.pi), log_uniform(rng, 1.5, 22)
    along = np.arange(-1.5 * shape[0], 1.5 * shape[0], 0.7)
    sag = rng.normal(0, 0.0012) * along**2
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    path = np.stack([along, sag], 1) @ turn + rng.uniform(0.1, 0.9, 2) * shape[0]
    cover = blur(stroke(shape, path, np.full(len(path), width)), 0.6)
    light = turn[1] * rng.choice([-1, 1])
    cast = stroke(
        shape, path + light * (width * rng.uniform(0.4, 2) + 2), np.full(len(path), width)
    )
    sheen = stroke(shape, path - light * width * 0.15, np.full(len(path), width * 0.3))
    colour = rng.uniform(10, 70) if rng.random() < 0.6 else rng.uniform(20, 230, 3)
    body = np.minimum(colour + blur(sheen, width / 8)[..., None] * rng.uniform(25, 110), 255)
    marked = shade(image, -blur(cast, rng.uniform(1, 3)) * rng.uniform(0.1, 0.5))
    return laid_over(marked, body, cover), cover > 0.05


def writing(image, rng):
    """Paint, a stamp or an inspector's marker."""
    side = image.shape[0]
    plane = Image.new("L", (side, side))
    text = "".join(rng.choice(list(string.ascii_letters + string.digits + "-/ "), 12))
    font = ImageFont.load_default(int(log_uniform(rng, 12, 110)))
    ImageDraw.Draw(plane).text(tuple(rng.uniform(0, side, 2) - (40, 20)), text, 255, font)
    cover = np.asarray(plane.rotate(rng.uniform(0, 360), Image.Resampling.BILINEAR)) / 255
    colour = rng.uniform(0, 60) if rng.random() < 0.4 else rng.uniform(0, 255, 3)
    return laid_over(image, colour, cover * rng.uniform(0.5, 1)), cover > 0.05


def runs(image, rng):
    """Streaks of dirty water, or the grain of boards and brooms."""
    side = image.shape[0]
    streaks = clouds(rng, (int(rng.integers(2, 7)) * 3, side), 3)
    streaks = resize(streaks[:, : int(side / log_uniform(rng, 1, 6))].copy(), side, side)
    gain = -np.maximum(streaks - rng.uniform(-1, 1), 0) * rng.uniform(0.03, 0.18)
    return shade(image, np.rot90(gain, rng.integers(4))), False


def paint(image, rng):
    """A stripe or a daub, which a crack may then cross."""
    shape = image.shape[:2]
    inside = rng.uniform(8, 50) - np.abs(lookalikes.across_line(rng, shape))
    if rng.random() < 0.5:
        inside = (clouds(rng, shape, 70) + 0.2 * clouds(rng, shape, 6) - 0.4) * 8
    colour = np.array([(235, 235, 230), (220, 180, 40), rng.uniform(60, 240, 3)])[rng.integers(3)]
    layer = np.minimum(colour * (image / image.mean((0, 1))) ** 0.4, 255)
    return laid_over(image, layer, np.clip(inside, 0, 1) * rng.uniform(0.5, 1)), False


def damp(image, crack, rng):
    """The image darkened as if damp, with wet patches along the mask `crack`."""
    shape = image.shape[:2]
    wet = blur(crack.astype(np.float32), rng.uniform(4, 10))
    wet = np.roll(wet / (wet.max() + 1e-6), rng.integers(-12, 13, 2), (0, 1))
    wet += 0.3 * clouds(rng, shape, 60) + 0.08 * clouds(rng, shape, 7)
    light = rng.uniform(45, 110) / (image.mean() + 1)
    return shade(image, light * (1 - np.clip((wet - 0.3) * 8, 0, 1) * rng.uniform(0.15, 0.5)) - 1)


def _plain(mark):
    return lambda image, rng: (mark(image, rng), False)


MARKS = (
    *(joints, joints, cable, writing, runs, paint),
    *map(_plain, (lookalikes.shadow, lookalikes.stain, lookalikes.holes, lookalikes.scratch)),
)


def edge(image, beyond, rng):
    """The image with `beyond` shown past a random edge, and the mask of the part that it hides."""
    shape = image.shape[:2]
    distance = lookalikes.across_line(rng, shape)
    if rng.random() < 0.4:
        distance = distance + clouds(rng, shape, rng.uniform(8, 50)) * rng.uniform(0, 5)
    cover = np.clip(distance / rng.uniform(1, 3) + 0.5, 0, 1)
    return laid_over(image, beyond * log_uniform(rng, 0.3, 1), cover), cover > 0.5
