"""Drawn marks that builders, inspectors and passers-by leave on a structure.

Each function in MARKS returns the marked RGB image and a mask of where it would hide a crack.
"""

import numpy as np
from PIL import Image, ImageDraw

from orangecontrib.cracks.synthetic.lookalikes import across_line
from orangecontrib.cracks.synthetic.strokes import blur, clouds, log_uniform, shade, wobble

from .marks import laid_over

INKS = np.array([(20, 20, 22)] * 3 + [(70, 68, 66), (30, 45, 130), (150, 35, 35), (40, 120, 170)])


def _pen_strokes(rng, side, size, width, count):
    """The cover of hooks, loops and dashes about `size` pixels tall, as a hand makes them."""
    plane = Image.new("L", (2 * side, 2 * side))
    draw, start = ImageDraw.Draw(plane), rng.uniform(0.1, 0.9, 2) * side
    along = np.exp(2j * np.pi * rng.random())
    for number in range(count):
        heading = rng.uniform(0, 7) + np.linspace(0, rng.normal(0, 4) * (rng.random() < 0.7), 40)
        heading += blur(wobble(rng, 40, 14), 3) * rng.uniform(0, 0.7)
        for _ in range(rng.choice([0, 0, 1, 2])):
            heading[rng.integers(8, 32) :] += rng.choice([-1, 1]) * rng.uniform(1.5, 2.9)
        path = np.cumsum(np.exp(1j * heading)) * size * rng.uniform(0.7, 2.6) / 40
        path += complex(*start) + along * size * 0.7 * (number - count // 2) - path[20]
        points = (2 * path).view(float).reshape(-1, 2)
        draw.line(points.ravel().tolist(), 255, max(round(2 * width), 1), "curve")
        for x, y in points[[0, -1]]:
            draw.ellipse((x - width, y - width, x + width, y + width), 255)
    return np.asarray(plane.reduce(2), np.float32) / 255


def _ink(rng):
    return INKS[rng.integers(len(INKS))] * rng.uniform(0.6, 1.4) + rng.normal(0, 5, 3)


def handwriting(image, rng):
    """Marker, crayon or pencil, which skips over the grain."""
    shape, width = image.shape[:2], log_uniform(rng, 1.2, 20)
    size = min(width * log_uniform(rng, 5, 30) + 8, 260)
    cover = _pen_strokes(rng, shape[0], size, width, rng.integers(1, 9))
    skips = clouds(rng, shape, rng.uniform(1.5, 3 + width / 3))
    if rng.random() < 0.5:
        cover = np.clip((blur(cover, width / 5) - 0.5) * 4 + 0.5 + 0.25 * skips * (cover > 0), 0, 1)
    cover *= np.clip(1 - rng.uniform(0, 0.5) * np.maximum(skips + 0.5, 0), 0, 1)
    cover = blur(cover, rng.uniform(0.4, 1.3)) * rng.uniform(0.3, 1)
    return laid_over(image, _ink(rng), cover), cover > 0.5


def spray(image, rng):
    """A soft, speckled stroke, which may run. A crack shows through it."""
    shape, width = image.shape[:2], log_uniform(rng, 4, 70)
    cover = _pen_strokes(rng, shape[0], width * rng.uniform(5, 14), width, rng.integers(1, 5))
    cover = blur(cover, min(width * rng.uniform(0.08, 0.35), 9))
    specks = clouds(rng, shape, rng.uniform(1.5, 6)) * rng.uniform(0.1, 1)
    cover = np.clip(cover + specks * cover * (1.1 - cover), 0, 1) * rng.uniform(0.6, 1)
    colour = _ink(rng) if rng.random() < 0.6 else rng.uniform(20, 255, 3)
    painted = np.minimum(colour * image / (image.mean((0, 1)) + 1), 255)
    return laid_over(image, np.maximum(painted, 0), cover), (cover > 0.6) & (colour.mean() < 70)


def seams(image, rng):
    """Where boards of the formwork met: straight as a whole, but ragged and broken close up."""
    shape, half = image.shape[:2], log_uniform(rng, 0.5, 7)
    distance = across_line(rng, shape)
    step = np.tanh(distance) * rng.normal(0, 0.03)
    if rng.random() < 0.3:
        period = rng.uniform(40, 150) + 8 * half
        distance = (distance + period / 2) % period - period / 2
    ragged = clouds(rng, shape, 2.5 + half * rng.uniform(0.5, 2)) * rng.uniform(0.1, 0.55)
    breaks = clouds(rng, shape, log_uniform(rng, 8, 70)) * rng.uniform(0, 0.7)
    line = np.clip(half * (1 + ragged + breaks) - np.abs(distance) + 0.3, 0, 1)
    line = blur(line, rng.uniform(0.5, 1.3)) * np.clip(1 + 0.3 * ragged + 0.5 * breaks, 0.1, 1.3)
    fin = np.exp(-(((distance - 2 * half - 1) / (half + 1)) ** 2)) * (1 + ragged)
    stain = np.exp(-((distance / (4 * half + 4)) ** 2)) * (1 + breaks)
    gain = step + fin * rng.uniform(-0.05, 0.18) - stain * rng.uniform(0, 0.15)
    return shade(image, gain - line * log_uniform(rng, 0.12, 0.7)), line > 0.5


def _cast(image, cover, rng):
    shift = np.rint(rng.normal(0, 4, 2)).astype(int).clip(-12, 12) + 12
    moved = np.pad(cover, 12, "edge")[shift[0] :, shift[1] :][: len(cover), : len(cover)]
    return shade(image, -blur(moved, rng.uniform(0.8, 3)) * rng.uniform(0.3, 0.9))


def plate(image, rng):
    """A tell-tale, a ruler or a sign: its glue, shadow, printed lines and screws."""
    side = len(image)
    size = np.array([log_uniform(rng, 25, 300), log_uniform(rng, 60, 500)])
    corner = side + rng.uniform(-0.4, 0.4, 2) * side - size / 2
    picture = Image.new("RGBA", (2 * side, 2 * side))
    draw, grey, ink = ImageDraw.Draw(picture), int(rng.uniform(90, 245)), int(rng.uniform(10, 90))
    draw.rounded_rectangle([*corner, *(corner + size)], size.min() / 8, (grey, grey, grey, 255))
    gap, thick = rng.uniform(6, 40), int(rng.integers(1, 5))
    (left, top), (right, bottom) = corner + size * 0.15, corner + size * 0.85
    for y in np.arange(top, bottom, gap)[: rng.choice([0, 99])]:
        draw.line((left, y, right, y), (ink, ink, ink, 255), thick)
    for x in np.arange(left, right, gap)[: rng.choice([0, 99])]:
        draw.line((x, top, x, bottom), (int(rng.choice([ink, 190])), ink, ink, 255), thick)
    for centre in corner + rng.uniform(0.15, 0.85, (rng.integers(4), 2)) * size:
        radius = size.min() * rng.uniform(0.05, 0.15)
        draw.ellipse(
            [*(centre - radius), *(centre + radius)], None, (ink, ink, ink, 255), 2 * thick
        )
    picture = picture.rotate(rng.uniform(0, 180), Image.Resampling.BILINEAR)
    layer = np.asarray(picture)[side // 2 :, side // 2 :][:side, :side]
    cover = layer[..., 3] / np.float32(255)
    glued = cover
    if rng.random() < 0.5:
        glued = np.clip(blur(cover, 3) * (3 + clouds(rng, cover.shape, 9)) - 0.5, 0, 1)
    return laid_over(_cast(image, glued, rng), layer[..., :3], cover), cover > 0.3


def cavity(image, rng):
    """A core hole, a tie hole or a large blowhole, dark under one rim."""
    shape, radius = image.shape[:2], log_uniform(rng, 5, 130)
    y, x = np.indices(shape, np.float32) - rng.uniform(0.1, 0.9, (2, 1, 1)) * shape[0]
    rough = clouds(rng, shape, 3 + radius / 2) * min(radius * rng.uniform(0, 0.2), 4)
    reach = np.hypot(x, y * rng.uniform(1, 1.7)) + rough
    cover = np.clip((radius - reach) / 1.5, 0, 1)
    floor = np.clip((radius - np.hypot(x, y - radius * rng.uniform(0.1, 0.8))) / radius * 5, 0, 1)
    gain = -cover * rng.uniform(0.5, 0.95) * (1 - floor * rng.random())
    return shade(image, gain), cover > 0.3


MARKS = (handwriting, handwriting, handwriting, spray, spray, seams, seams, seams, plate, cavity)
