"""Photographs with their cracks drawn in, small enough for a report."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .assessment import Assessment

CLOSE_UP = 320  # pixels of the photograph
QUALITIES = (80, 65, 50, 38)


def overview(image: Image.Image, photo: Assessment, side: int, numbered: int) -> Image.Image:
    zoom = side / max(image.size)
    size = max(round(image.width * zoom), 1), max(round(image.height * zoom), 1)
    picture = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)
    draw, pen = ImageDraw.Draw(picture, "RGBA"), max(2, round(side / 400))
    for box in photo.review.excluded:
        draw.rectangle([edge * zoom for edge in box], (0, 0, 0, 110), "white")
    for graded in photo.cracks[::-1]:
        for colour, width in (("#000000A0", pen + 2), (graded.band.colour, pen)):
            for line in graded.crack.lines:
                draw.line((line * zoom).ravel().tolist(), colour, width)
    font = ImageFont.load_default(letters := max(14, side // 38))
    for number, graded in list(enumerate(photo.cracks[:numbered], 1))[::-1]:
        point, radius = np.multiply(graded.crack.widest_point, zoom), 3 * pen
        draw.ellipse([*(point - radius), *(point + radius)], None, "white", pen)
        disc = 0.7 * letters
        place = np.clip(point + radius + disc * 0.7, disc, np.subtract(size, disc))
        draw.ellipse([*(place - disc), *(place + disc)], "white")
        draw.text(tuple(place), str(number), "black", font, "mm")
    return picture


def close_up(image: Image.Image, photo: Assessment) -> Image.Image:
    """The widest point of the worst crack, with nothing drawn over it."""
    crack = photo.cracks[0].crack
    side = min(max(CLOSE_UP, round(6 * crack.max_width)), *image.size)
    corner = np.clip(np.subtract(crack.widest_point, side / 2), 0, np.subtract(image.size, side))
    left, top = corner.astype(int).tolist()
    picture = image.crop((left, top, left + side, top + side))
    picture.thumbnail((CLOSE_UP, CLOSE_UP))
    return picture


def jpeg_within(picture: Image.Image, most_bytes: float) -> bytes:
    while True:
        for quality in QUALITIES:
            stream = io.BytesIO()
            picture.save(stream, "JPEG", quality=quality, optimize=True)
            if stream.tell() <= most_bytes or max(picture.size) < 64:
                return stream.getvalue()
        picture = picture.resize([max(n * 4 // 5, 1) for n in picture.size])
