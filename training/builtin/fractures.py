"""Open and branching cracks, more varied than those that FCDD Trainer has time to draw.

Each `draw_` function takes a square RGB image, and returns a copy with a crack and the crack's
mask. A *cover* is the share (0 to 1) of each pixel that a shape covers.
"""

import numpy as np
from scipy.spatial import KDTree

from orangecontrib.cracks.synthetic.drawn_cracks import STEP, crack_path
from orangecontrib.cracks.synthetic.strokes import blur, clouds, log_uniform, shade, stroke, wobble

from .marks import laid_over


def _path(rng, centre, angle, length, width, clean=False):
    if rng.random() < 0.55 and not clean:
        return crack_path(rng, centre, angle, length, rng.uniform(0.8, 1.3 + width / 10))
    count = int(length / STEP)  # a walk whose heading swings, or jumps at kinks
    period = log_uniform(rng, 8, 110 if clean else 70) * (1 + width / 25) / STEP
    swing = wobble(rng, count, period)
    if rng.random() < 0.6:
        swing = swing[(np.arange(count) // period * period).astype(int)]
    heading = angle + swing * log_uniform(rng, 0.08 if clean else 0.15, 0.7)
    heading += wobble(rng, count, 5 + width) * rng.uniform(0, 0.5) * (not clean)
    path = np.cumsum(np.stack([np.cos(heading), np.sin(heading)], 1), 0) * STEP
    return path - path[count // 2] + centre


def _cover(rng, side, width, clean):
    """The cover of a crack about `width` pixels wide, with up to three branches."""
    centre, angle = rng.uniform(0.1, 0.9, 2) * side, rng.uniform(0, np.pi)
    length = 3 * side if rng.random() < 0.7 else rng.uniform(0.4, 1) * side + 5 * width
    main = _path(rng, centre, angle, length, width, clean)
    lines = [(main, width)]
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 3])):
        root = main[np.clip(len(main) // 2 + rng.integers(-side, side) // 2, 0, len(main) - 1)]
        thinner = max(width * log_uniform(rng, 0.2, 1), 1)
        reach = rng.uniform(0.5, 3) * side
        branch = _path(
            rng, root, angle + rng.choice([-1, 1]) * rng.uniform(0.3, 2.8), reach, thinner
        )
        lines.append((branch[len(branch) // 2 :], thinner))
    uneven, cover = rng.uniform(0, 0.04 if clean else 0.4), np.zeros((side, side), np.float32)
    for path, size in lines:
        change = wobble(rng, len(path), 10 + 3 * size) + wobble(rng, len(path), 80 + 6 * size)
        widths = np.minimum(size * np.exp(np.clip(change * uneven, -1.5, 0.8)), 48)
        if rng.random() < 0.7 and not clean:
            widths *= np.clip(np.arange(len(path))[::-1] / (30 + 8 * size), 0.2, 1)
        cover = np.maximum(cover, stroke((side, side), path, widths))
    return cover


def _crumbled(cover, rng, width, amount):
    """The cover with ragged edges."""
    crumbs = clouds(rng, cover.shape, 2 + width) + clouds(rng, cover.shape, 2 + width / 4)
    level = np.clip(0.5 + crumbs * amount, 0.06, 0.9)
    return np.clip((blur(cover, width / 4) - level) * (2 + min(width, 10)) + 0.5, 0, 1)


def draw_fracture(image, rng):
    """Draw a crack 1.5 to 40 pixels wide, which may have branches, stains and spalled edges."""
    shape, width = image.shape[:2], log_uniform(rng, 1.5, 40 if rng.random() < 0.5 else 14)
    clean = rng.random() < 0.25  # smooth as in fine plaster, and like a joint but for its bends
    cover = _cover(rng, shape[0], width, clean)
    if width > 3 and rng.random() < 0.85 and not clean:
        cover = _crumbled(cover, rng, width, rng.uniform(0.03, 0.22)) * (blur(cover, 2) > 0.01)
    mask = cover > 0.25
    depth = rng.uniform(0.45 if width > 4 else 0.55, 0.95)
    if rng.random() < 0.3:  # dirt and damp spread from it
        halo = blur(cover, 2 + width * rng.uniform(0.2, 0.8)) * (1 + 0.4 * clouds(rng, shape, 12))
        image = shade(image, -halo * rng.uniform(-0.2, 0.6))
    if width > 3 and rng.random() < 0.4 and not clean:  # a spalled shoulder belongs to the crack
        chips = blur(cover, width * 0.6) * np.maximum(clouds(rng, shape, 6 + width * 1.5) + 0.4, 0)
        spall = np.clip((chips + 0.04 * clouds(rng, shape, 4) - 0.25) * 12, 0, 1)
        image = shade(image, -spall * depth * (rng.uniform(0.4, 0.7) + 0.1 * clouds(rng, shape, 4)))
        mask |= spall > 0.5
    dark = blur(cover, rng.uniform(0.4, 1))
    towards = np.rint(rng.uniform(-1, 1, 2) * (2 + width / 3)).astype(int)
    shifted = np.pad(dark, 16, "edge")[16 + towards[0] :, 16 + towards[1] :][: shape[0], : shape[1]]
    if rng.random() < 0.4:
        image = shade(image, np.maximum(shifted - dark, 0) * rng.uniform(0, 0.25))
    light = np.full(shape, 1 - depth, np.float32)
    if width > 4 and not clean:  # a lit wall, and rubble
        light += np.maximum(dark - shifted, 0) * depth * rng.uniform(0, 0.5) * rng.integers(2)
        rubble = clouds(rng, shape, log_uniform(rng, 2.5, 15))
        light += np.maximum(rubble - rng.uniform(-0.5, 1), 0) * rng.uniform(0, 0.3) * depth
    grain = rng.random()
    inside = image * grain + image.mean((0, 1)) * (1 - grain)
    tint = 1 + rng.normal(0.04, 0.12) * np.array([1, 0, -1])
    return laid_over(image, np.minimum(inside * light[..., None] * tint, 255), dark), mask


def draw_crazing(image, rng):
    """Draw a net of fine cracks, with cells 14 to 130 pixels wide."""
    side, cell = len(image), log_uniform(rng, 14, 130)
    seeds = rng.uniform(-cell, side + cell, (int((side / cell + 2) ** 2), 2))
    places = np.indices((side, side), np.float32)
    if rng.random() < 0.7:
        for period in (6, 25):
            amount = rng.uniform(0, 0.1) * period
            places += amount * np.stack([clouds(rng, (side, side), period) for _ in "yx"])
    distances, nearest = KDTree(seeds).query(places.reshape(2, -1).T, 2)
    apart = np.linalg.norm(np.diff(seeds[nearest], axis=1)[:, 0], axis=1)
    off = (np.diff(distances**2)[:, 0] / (2 * apart)).reshape(side, side)
    width = log_uniform(rng, 1, min(5, cell / 8))
    widths = width * np.exp(clouds(rng, (side, side), 30) * rng.uniform(0, 0.3))
    cover = np.clip(widths / 2 + 0.5 - off, 0, 1).astype(np.float32)
    return shade(image, -blur(cover, rng.uniform(0.4, 0.9)) * rng.uniform(0.35, 0.85)), cover > 0.3


def _wavering(rng, side, width, sway):
    """The cover of a band of one width that strays `sway` pixels from a straight course."""
    length = 3 * side if rng.random() < 0.6 else rng.uniform(0.5, 1) * side + 3 * width
    along = np.arange(-length / 2, length / 2, STEP)
    period = rng.uniform(12, 40) + width * rng.uniform(0.3, 1.5)
    across = sum(wobble(rng, len(along), period / n / STEP) * sway / n for n in (1, 3))
    path = (along + 1j * across) * np.exp(1j * rng.uniform(0, np.pi))
    path = path.view(float).reshape(-1, 2) + rng.uniform(0.2, 0.8, 2) * side
    widths = width * np.exp(wobble(rng, len(path), 25 + width) * rng.uniform(0, 0.12))
    return stroke((side, side), path, widths)


def draw_straight(image, rng):
    """Draw a nearly straight crack, which differs from a joint only by wavering slightly."""
    cover = _wavering(rng, len(image), log_uniform(rng, 1.5, 8), rng.uniform(0.8, 2.5))
    return shade(image, -blur(cover, 0.6) * rng.uniform(0.5, 0.9)), cover > 0.25


def draw_gaping(image, rng):
    """Draw a dark gap 8 to 64 pixels wide with sharp edges, as a deep crack looks from afar."""
    width = log_uniform(rng, 8, 64)
    cover = _wavering(rng, len(image), width, (3 + width * 0.2) * rng.uniform(0.8, 2))
    return shade(image, -cover * rng.uniform(0.65, 0.95)), cover > 0.25


def draw_pale(image, rng):
    """Draw a pale crack, as if filled with lime or dust."""
    cover = _cover(rng, len(image), log_uniform(rng, 2.5, 10), clean=rng.random() < 0.4)
    dull = shade(image, np.full(cover.shape, min(150 / (image.mean() + 1) - 1, 0)))
    return laid_over(dull, rng.uniform(205, 250), blur(cover, 0.7) * 0.9), cover > 0.25


def draw_ravelled(image, rng):
    """Draw a road's crack: a band that has lost its stones, with dirt and a broken dark line."""
    shape, width = image.shape[:2], log_uniform(rng, 5, 22)
    centre, angle = rng.uniform(0.15, 0.85, 2) * shape[0], rng.uniform(0, np.pi)
    path = crack_path(rng, centre, angle, 3 * shape[0], rng.uniform(0.8, 1.6))
    widths = width * np.exp(np.clip(wobble(rng, len(path), 40) * 0.3, -1, 0.6))
    band = _crumbled(stroke(shape, path, widths), rng, width, 0.15)
    dirt = (
        image.mean((0, 1)) * rng.uniform(0.6, 0.92) * (1 + rng.uniform(0, 0.06) * np.r_[1, 0, -1])
    )
    filled = shade(laid_over(image, dirt, band * rng.uniform(0.3, 0.9)), -band * 0.08)
    line = stroke(shape, path + rng.normal(0, width / 6, 2), widths * rng.uniform(0.1, 0.4))
    gaps = np.clip(clouds(rng, shape, rng.uniform(4, 14)) + rng.uniform(0, 1.2), 0, 1)
    grit = np.clip((clouds(rng, shape, rng.uniform(3, 7)) - rng.uniform(0.8, 2)) * 4, 0, 1) * band
    filled = shade(filled, -blur(line, 0.6) * gaps * rng.uniform(0.3, 0.85))
    return laid_over(filled, min(image.mean() * 1.4, 245), grit), band > 0.5
