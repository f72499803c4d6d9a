"""Photographs with their defects drawn in, small enough for a report."""

import io
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..measuring.cracks import Crack
from ..measuring.lines import evenly
from ..survey.assessment import Assessment
from ..survey.other_defects import OTHER_COLOUR
from ..survey.polygons import closed
from ..survey.standards import POSSIBLE_COLOUR

CLOSE_UP = 320  # pixels of the photograph
SHADE = 0.45  # the share of the light that an excluded region loses
QUALITIES = (80, 65, 50, 38)


def _dashes(line: np.ndarray, length: int) -> Iterator[np.ndarray]:
    points = evenly(line, 1)
    return (points[start : start + length + 1] for start in range(0, len(points) - 1, 2 * length))


def _middle(crack: Crack) -> np.ndarray:
    """The middle (x, y) of its longest line: a possible crack may have no widest point."""
    line = max(crack.lines, key=len)
    return line[len(line) // 2]


def overview(image: Image.Image, photo: Assessment, side: int, numbered: int) -> Image.Image:
    """The photograph, `side` pixels long, with its cracks. The worst `numbered` get labels."""
    zoom = side / max(image.size)
    size = max(round(image.width * zoom), 1), max(round(image.height * zoom), 1)
    picture = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)
    if regions := photo.review.regions:
        picture.paste(
            0, mask=regions.picture(photo.findings.shape, size).point(lambda x: x * SHADE)
        )
    draw, pen = ImageDraw.Draw(picture, "RGBA"), max(2, round(side / 400))
    for other in photo.other_defects:
        for colour, width in (("white", pen + 2), (OTHER_COLOUR, pen)):
            draw.line(np.multiply(closed(other.corners), zoom).ravel().tolist(), colour, width)
    for line in (line for graded in photo.possible for line in graded.crack.lines):
        for dash in _dashes(line * zoom, 5 * pen):
            for colour, width in (("white", 2 * pen + 1), (POSSIBLE_COLOUR, pen)):
                draw.line(dash.ravel().tolist(), colour, width)
    for graded in photo.cracks[::-1]:
        for colour, width in (("#000000A0", pen + 2), (graded.band.colour, pen)):
            for line in graded.crack.lines:
                draw.line((line * zoom).ravel().tolist(), colour, width)
    font = ImageFont.load_default(letters := max(14, side // 38))
    radius = 3 * pen

    def label(point: np.ndarray, text: str, disc: float, paper: str, ink: str) -> None:
        place = np.clip(point + radius + disc * 0.7, disc, np.subtract(size, disc))
        draw.ellipse([*(place - disc), *(place + disc)], paper)
        draw.text(tuple(place), text, ink, font, "mm")

    for other in photo.other_defects:
        corner = np.multiply(min(other.corners, key=sum), zoom)
        label(
            corner - radius - 0.5 * letters, str(other.number), 0.7 * letters, OTHER_COLOUR, "white"
        )
    for graded in photo.possible[:numbered][::-1]:
        label(
            _middle(graded.crack) * zoom,
            f"P{graded.number}",
            0.85 * letters,
            POSSIBLE_COLOUR,
            "white",
        )
    for graded in photo.cracks[:numbered][::-1]:
        point = np.multiply(graded.widest_point, zoom)
        draw.ellipse([*(point - radius), *(point + radius)], None, "white", pen)
        label(point, str(graded.number), 0.7 * letters, "white", "black")
    return picture


def close_up(image: Image.Image, photo: Assessment) -> Image.Image:
    """A bare crop around the worst crack's widest point, or else around a possible crack."""
    crack = photo.lines[0].crack
    centre = photo.cracks[0].widest_point if photo.cracks else _middle(crack)
    side = min(max(CLOSE_UP, round(6 * crack.max_width)), *image.size)
    corner = np.clip(np.subtract(centre, side / 2), 0, np.subtract(image.size, side))
    left, top = corner.astype(int).tolist()
    picture = image.crop((left, top, left + side, top + side))
    picture.thumbnail((CLOSE_UP, CLOSE_UP))
    return picture


def jpeg_within(picture: Image.Image, most_bytes: float) -> bytes:
    """The picture as a JPEG of at most `most_bytes`, made coarser and then smaller to fit."""
    while True:
        for quality in QUALITIES:
            stream = io.BytesIO()
            picture.save(stream, "JPEG", quality=quality, optimize=True)
            if stream.tell() <= most_bytes or max(picture.size) < 64:
                return stream.getvalue()
        picture = picture.resize([max(n * 4 // 5, 1) for n in picture.size])
