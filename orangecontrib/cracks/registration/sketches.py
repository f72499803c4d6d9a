"""A small copy of a photograph, and the features by which its places are known again."""

import io
import math
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from ..execution.jobs import Source
from ..imaging.homographies import projected, zooming
from ..progress import Progress

VERSION = 1  # raise it when previews or features change
PIXELS = 1.1e6  # of a preview
QUALITY = 93  # the grain must survive
FEATURES = 3000
SHADING, CONTRAST = 12, 20  # pixels; the sigmas over which brightness and contrast are evened out
LEAST_CONTRAST = 0.01  # of the brightness; less is noise, and is not raised any further
GREYS_PER_CONTRAST = 40


@dataclass(frozen=True, eq=False)
class Preview:
    shape: tuple[int, int]  # the photograph's height and width
    zoom: float  # the preview's size over the photograph's
    jpeg: bytes

    def picture(self, mode: str = "RGB") -> np.ndarray:
        """Its pixels, in Pillow's `mode`."""
        image = Image.open(io.BytesIO(self.jpeg))
        image.draft(mode, None)
        return np.asarray(image.convert(mode))


@dataclass(frozen=True, eq=False)
class Sketch:
    preview: Preview
    points: np.ndarray  # rows (x, y) in the preview, the strongest first
    descriptors: np.ndarray  # a row of 128 bytes for each


class PreviewJob:
    result_type, identity = Preview, f"preview {VERSION}"

    def __call__(self, source: Source, _progress: Progress) -> Preview:
        pixels = source.original
        shape = len(pixels), pixels.shape[1]
        # Whole steps are averaged exactly, and far faster than a fraction.
        step = max(round(math.sqrt(math.prod(shape) / PIXELS)), 1)
        stream = io.BytesIO()
        Image.fromarray(pixels).reduce(step).save(stream, "JPEG", quality=QUALITY)
        return Preview(shape, 1 / step, stream.getvalue())


def smoothed(plane: np.ndarray, sigma: float) -> np.ndarray:
    """Nearly a Gaussian blur, at a cost that does not grow with `sigma`, in pixels."""
    side = round(sigma * 6**0.5) | 1
    return cv2.blur(cv2.blur(plane, (side, side)), (side, side))


def _evened(grey: np.ndarray) -> np.ndarray:
    """Bare concrete gets as much contrast as paint and plants, which would take every feature."""
    light = np.log(grey.astype(np.float32) + 8)
    light -= smoothed(light, SHADING)
    light /= np.sqrt(smoothed(light**2, CONTRAST) + LEAST_CONTRAST**2)
    return np.clip(128 + GREYS_PER_CONTRAST * light, 0, 255).astype(np.uint8)


class SketchJob:
    result_type, identity = Sketch, f"sketch {VERSION}"

    def __call__(self, source: Source, progress: Progress) -> Sketch:
        preview = source.result(PreviewJob(), progress)
        # SIFT doubles its input, so half the size gives features down to the preview's own pixels.
        grey = cv2.resize(_evened(preview.picture("L")), None, None, 0.6, 0.6, cv2.INTER_AREA)
        usable = None
        if (missing := source.surface.missing) is not None:  # a card moves between photographs
            usable = cv2.resize(np.uint8(1) - missing, grey.shape[::-1], None, 0, 0, 0)
            usable = cv2.erode(usable, np.ones((9, 9), np.uint8))
        sift = cv2.SIFT.create(FEATURES, contrastThreshold=0.02, enable_precise_upscale=True)
        found, descriptors = sift.detectAndCompute(grey, usable)
        order = np.argsort([-point.response for point in found], kind="stable")
        points = projected(zooming(1 / 0.6), np.reshape([point.pt for point in found], (-1, 2)))
        descriptors = np.reshape(descriptors if found else [], (-1, 128)).astype(np.uint8)
        return Sketch(preview, points[order].astype(np.float32), descriptors[order])
