"""How much a few outlined or reviewed photographs teach, and what it costs.

The validation images of a set teach, and its test images are scored.
"""

import resource
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from datasets import other_cameras, outline_of, parser, timed
from line_f1 import line_counts, line_f1
from PIL import Image
from reviewing import review

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.survey.inspection import Photograph, inspect, reassessed
from orangecontrib.cracks.teaching.outline_files import lessons_among
from orangecontrib.cracks.teaching.reviews import lessons_of
from orangecontrib.cracks.teaching.teacher import teach

TEACHERS = {"bridges": 5, "asphalt": 10, "dam": 10, "masonry": 10, "drone": 3}


def f1_of(detector, paths):
    photos = inspect(detector, [Photograph(path.name, str(path)) for path in paths]).assessed
    masks = (photo.findings.mask() for photo in photos.values())
    return line_f1(list(map(line_counts, masks, map(outline_of, paths))))[0]


def reviewed(path, random):
    """The lesson that the simulated reviewer's gestures make of a photograph."""
    editor = review(path, random)[1]
    editor.edit([0], lambda photo: edits.marking(photo, True))
    survey = editor.survey
    (lesson,) = lessons_of(reassessed(survey, survey.photographs, survey.criteria, editor.reviews))
    return replace(lesson, name=str(path))


def gains(data, name, sources, draws):
    pool, test = (other_cameras(data, name, use) for use in ("validation", "test"))
    before = f1_of(builtin_detector(), test)
    print(f"{name}: line F1 {before:.3f} on {len(test)} images", flush=True)
    for draw in range(draws):
        random = np.random.default_rng(draw)
        paths = [pool[n] for n in random.permutation(len(pool))[: TEACHERS[name]]]
        for source in sources:
            by_outlines = source == "outlines"
            lessons = lessons_among(paths) if by_outlines else [reviewed(p, random) for p in paths]
            trained, seconds = timed(lambda: teach(lessons))
            held = " to ".join(trained.comparison.figures["Line F1"].texts())
            print(
                f"  {len(lessons)} {source}: {f1_of(trained.new, test):.3f},",
                "refused;" if trained.is_refused else "handed on;",
                f"held back {held}; {seconds:.0f} s",
                flush=True,
            )


def cost(data, zoom):
    """The whole command's time and memory for five bridge photographs, enlarged by `zoom`."""
    largest = 0
    with tempfile.TemporaryDirectory() as folder:
        for path in other_cameras(data, "bridges", "validation")[:5]:
            photograph, mask = Image.open(path), Image.fromarray(outline_of(path))
            size = [round(n * zoom) for n in mask.size]
            largest = max(largest, size[0] * size[1])
            for picture, name in ((photograph, "images/{}.jpg"), (mask, "masks/{}.png")):
                (target := Path(folder, name.format(path.stem))).parent.mkdir(exist_ok=True)
                picture.resize(size).save(target)
        command = [sys.executable, "-m", "orangecontrib.cracks", "train", folder, "-o"]
        seconds = timed(lambda: subprocess.run([*command, f"{folder}/a.fcdd"], check=True))[1]
    gigabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"Up to {largest / 1e6:.0f} megapixels: {seconds:.0f} s, {gigabytes:.2f} GB")


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--sets", nargs="*", default=list(TEACHERS), choices=list(TEACHERS))
    arguments.add_argument("--sources", nargs="+", default=["outlines", "reviews"])
    arguments.add_argument("--draws", type=int, default=2)
    arguments.add_argument("--zooms", nargs="*", type=float, default=[1, 2])
    options = arguments.parse_args()
    for zoom in options.zooms:
        cost(options.data, zoom)
    for name in options.sets:
        gains(options.data, name, options.sources, options.draws)
