"""Generated photographs of one wall on two visits, for the tutorial on mosaics and change."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from ..environment import cache_folder
from ..files import replacing
from ..imaging import card
from ..imaging.card_page import card_png
from ..imaging.homographies import frame_of
from ..progress import Progress, Step, silent
from .drawn_cracks import crack_path
from .lookalikes import holes, stain
from .samples import concrete
from .strokes import blur, shade, stroke

VERSION = 1
WALL, PHOTOGRAPH = (1100, 2500), (840, 1120)  # heights and widths
MM_PER_PIXEL = 0.25  # of the wall
CARD_CORNER = 150, 620
# Each crack's middle and angle; then its width and the share of its 1,500 pixels, on each visit.
CRACKS = (
    ((1250, 330), 0.05, (3.0, 1.0), (3.0, 1.0)),
    ((1000, 720), 1.3, (2.6, 0.28), (4.6, 0.28)),
    ((1900, 640), 0.4, (2.6, 0.2), (2.6, 0.4)),
    ((1500, 740), 2.2, (0, 0), (2.6, 0.2)),
)
VIEWS = (  # for each visit, the photographs' names and left edges
    {"left.jpg": 70, "middle.jpg": 690, "right.jpg": 1310},
    {"IMG_0412.jpg": 1270, "IMG_0413.jpg": 90, "IMG_0414.jpg": 740},
)
YEARS = 2025, 2026


def _wall(visit: int) -> np.ndarray:
    rng = np.random.default_rng(VERSION)
    wall = holes(stain(concrete("deck", 2, rng, WALL[1])[: WALL[0]], rng), rng)
    for middle, angle, *visits in CRACKS:
        path = crack_path(rng, np.array(middle), angle, 1500, 1.2)
        (width, share), start = visits[visit], round(len(path) * (1 - visits[1][1]) / 2)
        if len(path := path[start : start + round(len(path) * share)]):
            wall = shade(wall, -0.8 * blur(stroke(WALL, path, np.full(len(path), width)), 0.6))
    size = round(card.WIDTH / MM_PER_PIXEL), round(card.HEIGHT / MM_PER_PIXEL)
    paper = Image.open(io.BytesIO(card_png())).convert("RGB").resize(size, Image.Resampling.BOX)
    picture = Image.fromarray(wall)
    picture.paste(paper.point(lambda level: 35 + 0.75 * level), CARD_CORNER)
    return np.asarray(picture)


def _photograph(wall: np.ndarray, left: int, visit: int) -> Image.Image:
    rng, frame = np.random.default_rng([VERSION, left]), frame_of(PHOTOGRAPH)
    corners = frame + np.array([left, 180]) + rng.uniform(-35, 35, (4, 2))
    way = cv2.getPerspectiveTransform(corners.astype("f4"), frame.astype("f4"))
    view = cv2.warpPerspective(wall, way, PHOTOGRAPH[::-1], flags=cv2.INTER_CUBIC)
    light = np.linspace(1, rng.uniform(0.85, 1), PHOTOGRAPH[1])[:, None] * (1 - 0.12 * visit)
    return Image.fromarray((view * light).astype(np.uint8))


def visit_folder(visit: int, progress: Progress = silent) -> Path:
    """The folder of the first (0) or second (1) visit's photographs, which are made if missing."""
    folder = cache_folder() / f"generated-visit-{visit + 1}-{VERSION}"
    paths = {folder / "wall" / name: left for name, left in VIEWS[visit].items()}
    if not all(path.exists() for path in paths):
        progress(Step(0, "Generating sample photographs"))
        wall, exif = _wall(visit), Image.Exif()
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{YEARS[visit]}:05:06 10:00:00"
        for path, left in paths.items():
            with replacing(path) as scratch:
                _photograph(wall, left, visit).save(scratch, quality=92, exif=exif)
    return folder
