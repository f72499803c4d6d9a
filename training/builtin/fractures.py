"""Open and branching cracks, more varied than those that FCDD Trainer has time to draw."""

import numpy as np

from orangecontrib.cracks.imaging.drawn_cracks import STEP, crack_path
from orangecontrib.cracks.imaging.strokes import blur, clouds, log_uniform, shade, stroke, wobble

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
    crumbs = clouds(rng, cover.shape, 2 + width) + clouds(rng, cover.shape, 2 + width / 4)
    level = np.clip(0.5 + crumbs * amount, 0.06, 0.9)
    return np.clip((blur(cover, width / 4) - level) * (2 + min(width, 10)) + 0.5, 0, 1)


def draw_fracture(image, rng):
    """A copy of a square `image` with a crack 1.5 to 40 pixels wide, and its mask."""
    shape, width = image.shape[:2], log_uniform(rng, 1.5, 40 if rng.random() < 0.5 else 14)
    clean = rng.random() < 0.25  # as in fine plaster: only its bends tell it from a joint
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
