"""Outlines in the JSON files of the program LabelMe, read and written."""

import base64
import io
import math
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from ..errors import UnreadableImage
from ..imaging.labels import SOUND, innermost_meaning
from ..imaging.reading import strictly
from ..imaging.sources import read_bytes
from ..measuring.simplifying import simplified
from .lessons import CRACK, IGNORED, UNCRACKED, Outline, Shape, check_size

NAMES = {CRACK: "crack", IGNORED: "__ignore__", UNCRACKED: "_background_"}  # the last two are its
LINE_WIDTH, LINE_RIM = 3, 21  # pixels; a line has no width, so a band beside it is ignored
TOLERANCE = 0.7  # pixels between a mask's edge and its polygon
FARTHEST = 1e6  # pixels


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = "polygon"
    mask: str | None = None
    group_id: object = None
    flags: dict[str, object] | None = {}


class _File(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str = ""
    image_data: str | None = None
    image_height: int | None = None
    image_width: int | None = None
    version: str = "5.5.0"
    flags: dict[str, object] | None = {}


def is_labelme(path: Path) -> bool:
    """Whether a JSON file starts as LabelMe's do. Cameras and galleries write other ones."""
    with path.open("rb") as stream:
        start = stream.read(4096)
    return b'"shapes"' in start or b'"imageData"' in start


def _meaning(label: str) -> int:
    meaning, name = innermost_meaning(label), label.casefold()
    if meaning == SOUND or name.strip("_") == "background":
        return UNCRACKED
    return CRACK if "crack" in name else IGNORED


def _draw(plane: Image.Image, shape: _Shape, shade: int, line_width: int) -> None:
    draw, kind = ImageDraw.Draw(plane), shape.shape_type or "polygon"
    points = np.clip(shape.points, -FARTHEST, FARTHEST)
    (left, top), (right, bottom) = points.min(0), points.max(0)
    if kind == "mask":
        with strictly():
            stencil = Image.open(io.BytesIO(base64.b64decode(shape.mask or ""))).convert("L")
        plane.paste(shade, (int(left), int(top)), stencil.point(lambda level: 255 * (level > 0)))
    elif kind == "rectangle":
        draw.rectangle((left, top, right, bottom), shade)
    elif kind in ("circle", "point"):
        draw.circle(points[0].tolist(), max(math.dist(points[0], points[-1]), line_width), shade)
    elif kind in ("line", "linestrip") or len(points) < 3:
        draw.line(points.ravel().tolist(), shade, line_width, "curve")
    else:
        draw.polygon(points.ravel().tolist(), shade)


def read_labelme(path: Path, shape: Shape) -> Outline:
    """The outline of a photograph of this height and width.

    Shapes with other labels than "crack" are ignored places. So are boxes, circles and points,
    which do not say where a crack runs.
    """
    what = f"its LabelMe file {path.name}"
    cracks, ignored = (Image.new("1", shape[::-1]) for _ in range(2))
    content = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    try:
        file = msgspec.json.decode(content, type=_File)
        check_size(what, (file.image_height or shape[0], file.image_width or shape[1]), shape)
        for each in (each for each in file.shapes if each.points):
            meaning = _meaning(each.label)
            _draw(ignored, each, int(meaning != UNCRACKED), LINE_RIM)
            if meaning == UNCRACKED:
                _draw(cracks, each, 0, LINE_WIDTH)
            elif meaning == CRACK and each.shape_type not in ("rectangle", "circle", "point"):
                _draw(cracks, each, 1, LINE_WIDTH)
    except UnreadableImage:
        raise
    except (msgspec.MsgspecError, OSError, ValueError) as error:
        raise UnreadableImage(f"{what} is damaged ({error})") from error
    labels = np.asarray(ignored) * np.uint8(IGNORED)
    labels[np.asarray(cracks)] = CRACK
    return Outline(labels)


def _polygons(
    mask: np.ndarray, label: int, diagonal: bool, corner: tuple[int, int] = (0, 0)
) -> Iterator[tuple[int, _Shape]]:
    """The outer edge of each part of a mask, and then its holes', each with its area in pixels.

    With `diagonal`, pixels that meet at a corner are one part. `corner` is the place (x, y) of the
    mask's first pixel in the photograph.
    """
    from skimage.measure import find_contours

    inner, outer = (ndimage.generate_binary_structure(2, 1 + d) for d in (diagonal, not diagonal))
    parts = ndimage.label(mask, inner)[0]
    for number, box in enumerate(ndimage.find_objects(parts), 1):
        part = np.pad(parts[box] == number, 1)
        around = ndimage.label(~part, outer)[0]
        filled, origin = around != 1, (corner[0] + box[1].start - 1, corner[1] + box[0].start - 1)
        # So near to 1, the edge runs through its pixels' centres, as a polygon's is drawn.
        edge = (
            max(find_contours(filled, 0.99, "high" if diagonal else "low"), key=len)[:, ::-1]
            + origin
        )
        corners = [(float(x), float(y)) for x, y in simplified(edge, TOLERANCE)]
        yield int(filled.sum()), _Shape(NAMES[label], (corners * 3)[: max(len(corners) - 1, 3)])
        if label != UNCRACKED and around.max() > 1:
            yield from _polygons(around > 1, UNCRACKED, not diagonal, origin)


def _order(polygon: tuple[int, _Shape]) -> tuple[int, bool]:
    """Later shapes cover earlier ones, so what lies inside another must follow it."""
    area, shape = polygon
    return -area, shape.label != NAMES[UNCRACKED]


def labelme_content(labels: np.ndarray, image_name: str) -> bytes:
    """The LabelMe file for an Outline's labels."""
    # Only cracks join at corners, or two parts could cross, and neither lie inside the other.
    polygons = [p for n in (IGNORED, CRACK) for p in _polygons(labels == n, n, diagonal=n == CRACK)]
    shapes = [shape for _, shape in sorted(polygons, key=_order)]
    file = _File(shapes, image_name, None, len(labels), labels.shape[1])
    return msgspec.json.format(msgspec.json.encode(file))
