"""A mosaic as one picture, and the table of which photograph is in which."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..execution.runner import CACHED
from ..imaging.homographies import projected, shifting, zooming, zooms
from ..progress import Progress, Step, part
from ..registration.sketches import Preview, PreviewJob
from ..survey.document import Survey
from ..survey.grading import Graded
from ..survey.mosaics import Mosaic
from ..survey.pictures import results_for
from ..survey.size_texts import size_text
from ..survey.whole_cracks import sightings_of

MOST_PIXELS, LONGEST_SIDE = 5e6, 8000
PAPER = 235  # the grey where no photograph is
FEATHER = 8  # the power that narrows the blend between two photographs
MOST_NUMBERED = 60


class Picture(NamedTuple):
    pixels: np.ndarray  # RGB
    zoom: float  # its pixels for each unit of the mosaic's plane


def _weights(shape: tuple[int, ...]) -> np.ndarray:
    """Greatest at a picture's centre, and nearly nothing at its edge."""
    rows, columns = (1 - np.abs(np.linspace(-0.98, 0.98, n, dtype=np.float32)) for n in shape[:2])
    return np.minimum.outer(rows, columns) ** FEATHER


def _blended(
    mosaic: Mosaic, survey: Survey, previews: Mapping[int, Preview], progress: Progress
) -> Picture:
    outlines = mosaic.outlines(survey.assessed)
    extent = np.vstack(list(outlines.values())).max(0)
    finest = max((preview.zoom for preview in previews.values()), default=1)
    zoom = min(math.sqrt(MOST_PIXELS / extent.prod()), LONGEST_SIDE / extent.max(), finest)
    size = np.ceil(extent * zoom).astype(int)
    sums, weights = np.zeros((*size[::-1], 3), np.float32), np.zeros(size[::-1], np.float32)
    for number, (index, preview) in enumerate(previews.items()):
        progress(Step(number / len(previews), "Drawing the mosaic"))
        way = zooming(zoom) @ mosaic.placements[index] @ zooming(1 / preview.zoom)
        pixels = preview.picture()
        fineness = 1 / float(zooms(way, np.array([pixels.shape[1::-1]]) / 2)[0])
        step = max(int(fineness), 1)
        pixels = np.asarray(Image.fromarray(pixels).reduce(step))
        low, high = (
            np.clip(end * zoom, 0, size).astype(int)
            for end in (outlines[index].min(0), outlines[index].max(0))
        )
        if (high <= low).any():
            continue
        way, box = shifting(*-low) @ way @ zooming(step), np.s_[low[1] : high[1], low[0] : high[0]]
        # A close-up goes over an overview.
        weight = cv2.warpPerspective(_weights(pixels.shape), way, high - low) * fineness**4
        seen = cv2.warpPerspective(pixels, way, high - low, borderMode=cv2.BORDER_REPLICATE)
        sums[box] += seen * weight[..., None]
        weights[box] += weight
    sums /= np.maximum(weights, 1e-30)[..., None]
    sums[weights == 0] = PAPER
    return Picture(sums.round().astype(np.uint8), zoom)


def picture_of(mosaic: Mosaic, survey: Survey, progress: Progress) -> Picture:
    """The photographs as one view. One that is missing leaves a gap."""
    indices, reading = list(mosaic.placements), part(progress, 0, 0.6)
    previews, _ = results_for(survey, indices, PreviewJob(), reading, CACHED)
    return _blended(mosaic, survey, previews, part(progress, 0.6, 1))


def lines_of(mosaic: Mosaic, index: int, graded: Graded) -> list[np.ndarray]:
    """The lines of a crack that is listed under the photograph at `index`, on the plane."""
    return [
        projected(mosaic.placements[seen.photo], line)
        for seen in sightings_of(index, graded)
        for line in seen.counted.lines
        if len(line)
    ]


def total_text(mosaic: Mosaic, survey: Survey) -> str:
    """The length of all its cracks, in words. Without a scale, it is in typical pixels."""
    rows, photos = survey.whole_cracks[mosaic], survey.assessed
    scale = photos[min(mosaic.placements)].scale
    lengths = (
        graded.length
        * (1 if scale else zooms(mosaic.placements[n], np.array([graded.widest_point]))[0])
        for n, graded in rows
    )
    return size_text(float(sum(lengths)), scale, survey.criteria.unit, 3)


def with_cracks(mosaic: Mosaic, survey: Survey, picture: Picture) -> Image.Image:
    """The picture with its cracks. They are numbered by their rank in `Survey.whole_cracks`."""
    image, rows = Image.fromarray(picture.pixels), survey.whole_cracks[mosaic]
    draw, pen = ImageDraw.Draw(image, "RGBA"), max(2, round(max(image.size) / 600))
    for index, graded in rows[::-1]:
        for colour, width in (("#000000A0", pen + 2), (graded.band.colour, pen)):
            for line in lines_of(mosaic, index, graded):
                draw.line((line * picture.zoom).ravel().tolist(), colour, width)
    font = ImageFont.load_default(letters := max(14, max(image.size) // 60))
    for number, (index, graded) in list(enumerate(rows[:MOST_NUMBERED], 1))[::-1]:
        place = projected(mosaic.placements[index], np.array([graded.widest_point]))[0]
        place = np.clip(place * picture.zoom + letters, letters, np.subtract(image.size, letters))
        draw.circle(place.tolist(), 0.75 * letters, "white")
        draw.text(tuple(place), str(number), "black", font, "mm")
    return image


def membership(survey: Survey) -> list[tuple[str, str, str, str]]:
    """For each photograph: its name, its element, and its mosaic or else why it is apart."""
    names = {index: mosaic.name for mosaic in survey.mosaics for index in mosaic.placements}
    return [
        (photo.name, photo.element, names.get(index, ""), survey.apart.get(index, ""))
        for index, photo in enumerate(survey.photographs)
        if index in survey.assessed
    ]
