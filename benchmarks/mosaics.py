"""Whether a mosaic's cracks total what the whole photograph's do, and what joining costs."""

import functools
import resource
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from datasets import fullest, other_cameras, parser, timed
from scenes import Camera, developed, survey_of, within
from scipy.spatial import KDTree

from orangecontrib import cracks
from orangecontrib.cracks.execution.runner import UNCACHED
from orangecontrib.cracks.imaging.homographies import frame_of, projected
from orangecontrib.cracks.imaging.reading import content_hash
from orangecontrib.cracks.survey.assessment import Photograph
from orangecontrib.cracks.survey.polygons import in_polygons
from orangecontrib.cracks.survey.whole_cracks import sightings_of
from orangecontrib.cracks.synthetic.samples import concrete

WHOLE, PART, TILE = (2000, 3000), (0.62, 0.48), 512
NEAR = 12  # pixels


def total(survey):
    return sum(graded.length for _, _, graded in survey.cracks())


def parts_of(wall, random):
    """Six overlapping views, of which the first is square on at a millimetre a pixel."""
    shape = np.array(wall.shape[:2])
    for number, place in enumerate((x, y) for x in (0.25, 0.5, 0.75) for y in (0.32, 0.68)):
        angles = random.uniform(0, 12), random.uniform(0, 360), random.uniform(-3, 3)
        how = (random.uniform(0.9, 1.1), *angles, random.uniform(-0.01, 0.01)) if number else (1,)
        size = tuple((shape * PART / how[0]).astype(int).tolist())
        yield within(Camera(size, place * shape[::-1], *how), shape)


def lengths(paths):
    sums = np.zeros(5)
    for seed, path in enumerate(paths):
        (wall, outline), random = fullest(path, WHOLE), np.random.default_rng(seed)
        on_outline = KDTree(np.argwhere(outline)[:, ::-1])
        cameras = dict(
            zip((f"{n}.jpg" for n in random.permutation(6)), parts_of(wall, random), strict=True)
        )
        files = {
            name: developed(c.sees(wall, 1), random, 0.01, 0, 0.3, 95)
            for name, c in cameras.items()
        }
        with tempfile.TemporaryDirectory() as folder:
            whole = survey_of(
                Path(folder, "whole"), {"a.jpg": developed(wall, random, 0.01, 0, 0, 95)}
            )
            parts = survey_of(Path(folder, "parts"), files, scales={next(iter(files)): 1})
            joined = cracks.mosaic(parts)
        seen = [camera.on_wall(frame_of(camera.shape)) for camera in cameras.values()]
        found = [graded.crack for _, _, graded in whole.cracks()]
        truth = sum(crack.stations["step"] @ in_polygons(crack.points, seen) for crack in found)
        on_whole = KDTree(np.vstack([np.empty((0, 2)), *(crack.points for crack in found)]))
        extra = outlined = 0
        for sighting in (s for n, _, graded in joined.cracks() for s in sightings_of(n, graded)):
            photo, crack = joined.assessed[sighting.photo], sighting.counted
            points = cameras[photo.photograph.name].on_wall(crack.points)
            steps = crack.stations["step"] * (photo.scale.mm_per_pixel if photo.scale else 1)
            is_extra = on_whole.query(points)[0] > NEAR
            extra += steps @ is_extra
            outlined += steps @ (is_extra & (on_outline.query(points)[0] < NEAR))
        sums += truth, total(joined), extra, outlined, total(replace(joined, mosaics=()))
        print(
            f"{path.name}: whole {truth:.0f}; mosaic {total(joined) / max(truth, 1) - 1:+.0%}, or",
            f"{(total(joined) - extra) / max(truth, 1) - 1:+.0%} on the whole's lines alone;",
            f"{extra:.0f} beside them, {outlined:.0f} of it outlined; {len(joined.apart)} apart",
            flush=True,
        )
    print("Whole {:.0f}, mosaic {:.0f}, beside {:.0f}, outlined {:.0f}, parts {:.0f}".format(*sums))


def real_groups(data):
    joined = cracks.mosaic(cracks.inspect(data / "checking/bridges/images"))
    for mosaic, rows in joined.whole_cracks.items():
        photos = [joined.assessed[index] for index in mosaic.placements]
        before = sum(len(photo.cracks) for photo in photos)
        print(*(p.photograph.name[-7:-4] for p in photos), f": {before} cracks become {len(rows)}")
    for index, reason in joined.apart.items():
        print(joined.photographs[index].name, reason)


@functools.lru_cache(64)
def tile(column, row):
    return concrete("deck", 2, np.random.default_rng([column + 9, row + 9]), TILE)


def grid_view(number, columns, zoom, random):
    """A photograph of an endless generated wall, and its camera. Neighbours overlap by a third."""
    centre = np.array(divmod(number, columns)[::-1]) * (780, 580) + random.uniform(-40, 40, 2)
    angles = random.uniform(0, 12), random.uniform(0, 360), random.uniform(-3, 3)
    camera = Camera((round(900 * zoom), round(1200 * zoom)), centre, 1 / zoom, *angles, 0.01)
    left, top = (centre // TILE - 2).astype(int)
    wall = np.vstack([np.hstack([tile(left + x, top + y) for x in range(5)]) for y in range(5)])
    view = replace(camera, shape=(900, 1200), mm_per_pixel=1).sees(
        wall, 1, (left * TILE, top * TILE)
    )
    return developed(cv2.resize(view, camera.shape[::-1]), random, 0.3), camera


def cost(count, zoom):
    """Only the first photograph is inspected. The others get its findings, without a crack."""
    random, assessed, cameras = np.random.default_rng(0), {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for number, place in enumerate(random.permutation(count).tolist()):
            content, cameras[place] = grid_view(number, round((2 * count) ** 0.5), zoom, random)
            if not number:
                survey = survey_of(Path(folder, "first"), {"a.jpg": content})
                first = survey.assessed[0]
            (path := Path(folder, f"{place}.jpg")).write_bytes(content)
            findings = replace(first.findings, cracks=[], pixel_hash=content_hash(content))
            photograph = Photograph(path.name, str(path))
            assessed[place] = replace(
                first, photograph=photograph, file_hash=findings.pixel_hash, findings=findings
            )
        assessed = dict(sorted(assessed.items()))
        survey = replace(
            survey, assessed=assessed, photographs=[p.photograph for p in assessed.values()]
        )
        joined, seconds = timed(lambda: cracks.mosaic(survey, run_options=UNCACHED))
    ends = frame_of(cameras[0].shape) / 2 + frame_of(cameras[0].shape).mean(0) / 2
    sizes = [
        np.linalg.norm(np.diff(projected(matrix, ends), axis=0))
        / np.linalg.norm(np.diff(cameras[n].on_wall(ends), axis=0))
        for n, matrix in joined.mosaics[0].placements.items()
    ]
    print(
        f"{count} photographs of {1.08 * zoom**2:.0f} megapixels: {seconds:.0f} s;",
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB at most so far;",
        f"{len(sizes)} joined; their scales span {np.ptp(sizes) / np.median(sizes):.1%}",
        flush=True,
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--use", choices=("validation", "test"), default="test")
    arguments.add_argument("--parts", nargs="+", default=["large", "many", "lengths", "groups"])
    options = arguments.parse_args()
    if "large" in options.parts:
        cost(50, 10 / 3)
    if "many" in options.parts:
        cost(50, 1)
        cost(500, 1)
    if "lengths" in options.parts:
        lengths(other_cameras(options.data, "bridges", options.use))
    if "groups" in options.parts:
        real_groups(options.data)
