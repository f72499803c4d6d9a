"""Generated pictures of what surrounds a structure, and of surfaces that SDNET2018 lacks.

Each public function returns an RGB picture of SIDE pixels square.
"""

import numpy as np
from PIL import Image, ImageDraw

from orangecontrib.cracks.synthetic.drawn_cracks import crack_path
from orangecontrib.cracks.synthetic.strokes import blur, clouds, log_uniform, shade

SIDE = 256
SHAPE = (SIDE, SIDE)


def _rgb(values):
    return tuple(np.clip(values, 0, 255).astype(int).tolist())


def _scatter(rng, ground, colour, size, stretch, count, spread, shadows):
    """Overlapping shapes: stones, leaves or blades, as `stretch` grows."""
    picture = Image.new("RGB", (2 * SIDE, 2 * SIDE), _rgb(ground))
    draw = ImageDraw.Draw(picture)
    corners = np.linspace(0, 2 * np.pi, 8)[:-1] + rng.normal(0, 0.2, (count, 7))
    radii = 2 * size * np.exp(rng.normal(0, 0.45, (count, 1))) * rng.uniform(0.7, 1.1, (count, 7))
    turns = np.exp(1j * rng.normal(rng.uniform(0, np.pi), rng.uniform(0.2, 2), (count, 1)))
    centres = rng.uniform(0, 2 * SIDE, (count, 2)) @ [[1], [1j]]
    shapes = centres + radii * (stretch * np.cos(corners) + 1j * np.sin(corners)) * turns
    colours = colour * np.exp(rng.normal(0, spread, (count, 1)) + rng.normal(0, 0.04, (count, 3)))
    away = size * 0.6 * np.exp(2j * np.pi * rng.random())
    for shape, fill in zip(shapes, colours, strict=True):
        if shadows:
            draw.polygon((shape + away).view(float).tolist(), _rgb(fill * shadows))
        draw.polygon(shape.view(float).tolist(), _rgb(fill))
    return shade(np.asarray(picture.reduce(2)), 0.04 * clouds(rng, SHAPE, 3))


def plants(rng):
    colour = np.array([(75, 110, 50), (125, 130, 60), (150, 125, 80)])[rng.integers(3)]
    colour = colour * rng.uniform(0.6, 1.4)
    grass = rng.random() < 0.5
    size = log_uniform(rng, 0.6, 3) if grass else log_uniform(rng, 2, 16)
    stretch = rng.uniform(10, 30) if grass else rng.uniform(1.3, 3)
    count = int(min(SIDE**2 / size**2 / stretch * rng.uniform(0.3, 1), 2500))
    return _scatter(rng, colour * rng.uniform(0.15, 0.6), colour, size, stretch, count, 0.3, 0.4)


def ground(rng):
    colour = np.array([140, 132, 120]) * rng.uniform(0.6, 1.3) + rng.normal(0, 8) * np.r_[1, 0, -1]
    size = log_uniform(rng, 3, 18)
    count = int(min(SIDE**2 / size**2 * rng.uniform(0.1, 0.6), 2500))
    return _scatter(rng, colour * rng.uniform(0.3, 0.9), colour, size, 1.3, count, 0.22, 0.45)


def sky(rng):
    blue = np.array([120, 165, 225]) + rng.random() * np.array([100, 65, 12])
    cloud = sum(clouds(rng, SHAPE, 120 / 2**n) * 0.55**n for n in range(5))
    cover = np.clip(cloud * rng.uniform(0, 0.5) + rng.uniform(-0.3, 0.4), 0, 1)[..., None]
    picture = Image.fromarray((blue * (1 - cover) + 240 * cover).astype(np.uint8))
    if rng.random() < 0.5:  # a tree: twigs with leaves or buds
        draw, leaf = ImageDraw.Draw(picture), _rgb(rng.normal((60, 85, 45), 15))
        for _ in range(rng.integers(6, 25)):
            path = crack_path(rng, rng.uniform(0, SIDE, 2), rng.uniform(0, np.pi), 300, 3)[::25]
            draw.line(path.ravel().tolist(), (55, 45, 38), int(log_uniform(rng, 1, 7)))
            for x, y in path[::2] + rng.normal(0, 4, path[::2].shape):
                draw.ellipse((x, y, x + rng.uniform(0, 9), y + rng.uniform(0, 9)), leaf)
    return np.asarray(picture)


def asphalt(rng):
    """Exposed aggregate, on which cracks may be drawn."""
    grey = rng.uniform(70, 180) + rng.normal(0, 4) * np.array([1, 0, -1])
    size, spread = log_uniform(rng, 0.9, 4), rng.uniform(0.08, 0.35)
    count = int(min(SIDE**2 / size**2 * 0.4, 5000))
    shadows = rng.uniform(0.5, 0.9) * (rng.random() < 0.5)
    image = _scatter(rng, grey * rng.uniform(0.65, 1), grey, size, 1.3, count, spread, shadows)
    grain = blur(rng.standard_normal(SHAPE), rng.uniform(0.4, 1.1))
    return shade(image, grain / grain.std() * rng.uniform(0.03, 0.2))


SCENES = (plants, plants, ground, sky)
