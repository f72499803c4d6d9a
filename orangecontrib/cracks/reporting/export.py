"""An inspection's files: two tables, the masks and the report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from ..detection.detector import Detector
from ..execution.runner import CACHED, RunOptions
from ..files import PathLike, write_csv
from ..imaging.picture_files import PictureFiles
from ..measuring.cracks import Crack
from ..measuring.findings import Findings
from ..measuring.masks import keep_nearest
from ..progress import Progress, part, silent
from ..survey.assessment import Assessment, Criteria, Photograph
from ..survey.inspection import Inspection, Reviews, inspect
from .report import Heading, write_report
from .sheets import crack_columns, every_crack, image_columns


def _is_in_mask(crack: Crack, findings: Findings) -> bool:
    """The network's mask holds neither what the user drew, nor what was only possible."""
    first = crack.stations[0]
    return crack.is_found and not any((line.stations == first).any() for line in findings.possible)


def mask_of(photo: Assessment) -> Image.Image:
    """The network's mask, as the review leaves it."""
    found, kept = photo.findings.cracks, [graded.crack for graded in photo.cracks]
    mask = photo.findings.mask()
    if not set(found) <= set(kept):
        stations = np.concatenate([crack.stations for crack in found])
        left = np.concatenate([stations[:0], *(crack.stations for crack in kept)])
        points = np.column_stack([stations["x"], stations["y"], stations["width"] + 2])
        keep_nearest(mask, points, np.isin(stations, left))
    picture = Image.fromarray(mask.view(np.uint8) * np.uint8(255))
    for crack in (crack for crack in kept if not _is_in_mask(crack, photo.findings)):
        for line in crack.lines:
            width = max(round(crack.mean_width), 2)
            ImageDraw.Draw(picture).line(line.ravel().tolist(), 255, width, "curve")
    for left_edge, top, right, bottom in photo.review.excluded:
        ImageDraw.Draw(picture).rectangle((left_edge, top, right, bottom), 0)
    return picture


def _cell(value: object) -> object:
    return round(value, 6) if isinstance(value, float) else value


def write_sheets(inspection: Inspection, folder: Path) -> None:
    unit = inspection.criteria.unit
    of_cracks, of_images = crack_columns(unit), image_columns(unit)
    write_csv(
        folder / "cracks.csv",
        ["image", *(column.name for column in of_cracks)],
        (
            [photo.photograph.name, *(_cell(column.value(photo, graded)) for column in of_cracks)]
            for _, photo, graded in every_crack(inspection)
        ),
    )
    write_csv(
        folder / "images.csv",
        ["image", *(column.name for column in of_images), "score"],
        (
            [p.photograph.name, *(_cell(c.value(p)) for c in of_images), p.findings.score]
            for p in inspection.assessed.values()
        ),
    )


def export(
    detector: Detector,
    photographs: Sequence[Photograph],
    root: PathLike,
    folder: PathLike,
    criteria: Criteria | None = None,
    reviews: Reviews | None = None,
    heading: Heading | None = None,
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
) -> Inspection:
    """Inspect, and write everything into `folder`; masks go by their paths below `root`."""
    masks = PictureFiles(Path(folder, "masks"), root, [p.path for p in photographs], ".png")

    def save_mask(photo: Assessment) -> None:
        masks.save(photo.photograph.path, mask_of(photo), compress_level=1)

    stage = part(progress, 0, 0.9)
    inspection = inspect(detector, photographs, criteria, reviews, stage, run_options, save_mask)
    write_sheets(inspection, Path(folder))
    write_report(
        inspection, heading or Heading(), Path(folder, "report.html"), part(progress, 0.9, 1)
    )
    return inspection
