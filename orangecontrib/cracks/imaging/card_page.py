"""The scale card, as a page to print or as a picture."""

import io
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path as Outline

from ..errors import CrackError
from ..files import PathLike, replacing
from . import card
from .homographies import frame_of

INCH = 25.4
DPI = 508  # 20 pixels a millimetre, so that every edge lies between two pixels
PAGE = 210, 279  # millimetres; it fits A4 and Letter
LINE_WIDTHS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0)  # millimetres
RULER, RULER_START = 100, 25  # millimetres
ADVICE = """\
1. Print at actual size (100 %), not fitted to the page, on stiff, matt paper.
2. Check with a ruler that the scale from 0 to 100 is 100 mm long.
3. Cut each card out along its grey edge.
4. Tape or hold it flat on the concrete, near the crack but not over it.
5. Keep the whole card in the picture, at least a tenth of the picture wide."""


def _boxes(axes: Axes, boxes: list[tuple[float, float, float, float]]) -> None:
    """Black boxes (x, y, width, height) as one shape, so that no seam shows between them."""
    corners = np.array(
        [frame_of((height, width)) + np.array((x, y)) for x, y, width, height in boxes]
    )
    shape = Outline.make_compound_path_from_polys(corners)
    axes.add_patch(PathPatch(shape, facecolor="black", linewidth=0, snap=False))


def _draw(axes: Axes) -> None:
    axes.set(xlim=(0, card.WIDTH), ylim=(card.HEIGHT, 0))
    axes.set_axis_off()
    cell = card.MARKER / card.CELLS
    boxes = [
        (left + column * cell, top + row * cell, cell, cell)
        for number, (left, top) in enumerate(card.CORNERS[:, 0])
        for row, column in np.argwhere(card.marker_cells(number) == 0)
    ]

    def write(x: float, y: float, text: str) -> None:
        axes.text(x, y, text, fontsize=7, ha="center", va="center")

    for mark in range(RULER + 1):
        boxes.append(
            (RULER_START + mark - 0.1, 25, 0.2, 2 + 1.5 * (mark % 5 == 0) + (mark % 10 == 0))
        )
        if mark % 10 == 0:
            write(RULER_START + mark, 32, str(mark))
    for number, width in enumerate(LINE_WIDTHS):
        x = RULER_START + 5 + 10 * number
        boxes.append((x - width / 2, 38, width, 16))
        write(x, 57, f"{width:g}")
    write(card.WIDTH / 2, 63.5, "Orange3-Cracks scale card 1. All sizes in mm. Keep it flat.")
    _boxes(axes, boxes)


def card_png() -> bytes:
    """The card alone, as a PNG file that states its resolution."""
    figure, stream = Figure((card.WIDTH / INCH, card.HEIGHT / INCH), DPI), io.BytesIO()
    _draw(figure.add_axes((0, 0, 1, 1)))
    figure.savefig(stream, format="png", dpi=DPI, facecolor="white")
    return stream.getvalue()


def _card_pdf() -> bytes:
    figure, stream = Figure(tuple(np.divide(PAGE, INCH))), io.BytesIO()
    for bottom in (125, 25):
        place = (PAGE[0] - card.WIDTH) / 2, bottom, card.WIDTH, card.HEIGHT
        axes = figure.add_axes(tuple(np.divide(place, PAGE * 2)))
        _draw(axes)
        edge = Rectangle((0, 0), card.WIDTH, card.HEIGHT, fill=False, edgecolor="0.7", lw=0.4)
        axes.add_patch(edge).set_clip_on(False)
    figure.text(30 / PAGE[0], 225 / PAGE[1], ADVICE, fontsize=10, linespacing=1.6)
    figure.savefig(stream, format="pdf", facecolor="white")
    return stream.getvalue()


def save_card(path: PathLike) -> None:
    """Writes a PDF page with two cards, or a PNG of one card, as the file's ending says."""
    if (draw := {".pdf": _card_pdf, ".png": card_png}.get(Path(path).suffix.lower())) is None:
        raise CrackError(f"The card is a PDF or a PNG file, but {path} ends otherwise.")
    with replacing(path) as scratch:
        scratch.write_bytes(draw())
