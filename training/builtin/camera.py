"""Augmentations that imitate other cameras, distances and light."""

import io

import numpy as np
from PIL import Image, ImageFilter

from orangecontrib.cracks.synthetic.strokes import clouds, log_uniform


def window(plane, box, side):
    """The `box` (left, top, right, bottom) of a picture or map, resampled to `side` pixels."""
    method = Image.Resampling.BICUBIC if plane.ndim == 3 else Image.Resampling.BILINEAR
    return np.asarray(Image.fromarray(plane).resize((side, side), method, tuple(box)))


def aim(rng, shape, point, span):
    """A random square that holds `point` (x, y) and fits in an image of `shape` (rows, columns).

    Returns its centre (x, y), its side in pixels (at most `span`) and its angle in radians.
    """
    span, angle = min(span, *shape[:2]), rng.uniform(-np.pi / 4, np.pi / 4)
    room = span * (abs(np.cos(angle)) + abs(np.sin(angle)))
    if room > min(shape[:2]) or rng.random() < 0.4:
        room, angle = span, 0
    centre = point + rng.uniform(-0.35, 0.35, 2) * span
    return np.clip(centre, room / 2, np.array(shape[1::-1]) - room / 2), span, angle


def view(picture, centre, span, angle, side):
    """The square of the picture that `aim` chose, resampled to `side` pixels."""
    if not angle:
        corner = np.floor(np.maximum(centre - span / 2, 0))
        return window(picture, np.r_[corner, corner + span], side)
    size = max(round(span), side)  # rotating does not antialias, so shrink afterwards
    cos, sin = np.cos(angle) * span / size, np.sin(angle) * span / size
    x, y = centre - size / 2 * np.array([cos - sin, sin + cos])
    turned = Image.fromarray(picture).transform(
        (size, size), Image.Transform.AFFINE, (cos, -sin, x, sin, cos, y), Image.Resampling.BICUBIC
    )
    return window(np.asarray(turned), (0, 0, size, size), side)


def photographed(image, rng, harsh):
    """An RGB image with random changes of contrast, colour, light, sharpness and compression.

    `harsh` allows what would erase a hairline: noise, strong blur and strong compression.
    """
    pixels = image.astype(np.float32)
    mean = pixels.mean((0, 1))
    pixels = mean + (pixels - mean) * log_uniform(rng, 0.75, 1.6 if harsh else 1.35)
    grey = pixels @ np.full((3, 1), 1 / 3, np.float32)
    pixels = grey + (pixels - grey) * (0 if rng.random() < 0.06 else rng.uniform(0.3, 1.5))
    gain = log_uniform(rng, 0.4 if harsh else 0.7, min(1.4, 235 / (mean.max() + 1)))
    pixels *= (gain * np.exp(rng.normal(0, 0.06 if harsh else 0.03, 3))).astype(np.float32)
    if rng.random() < 0.3:
        pixels *= 1 + 0.08 * clouds(rng, image.shape[:2], 120)[..., None]
    if harsh and rng.random() < 0.3:
        noise = rng.standard_normal((*image.shape[:2], rng.choice([1, 3])), np.float32)
        pixels += noise * rng.uniform(1, 7)
    picture = Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8))
    luck = rng.random()
    if luck < 0.25:
        picture = picture.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1.8 if harsh else 0.7)))
    elif luck < 0.45:
        strength = int(rng.uniform(30, 160))
        picture = picture.filter(ImageFilter.UnsharpMask(rng.uniform(0.8, 2), strength, 0))
    if rng.random() < (0.8 if harsh else 0.3):
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=int(rng.uniform(40 if harsh else 75, 96)))
        picture = Image.open(file)
    return np.asarray(picture)
