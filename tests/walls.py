"""Photographs of generated walls, whose findings are written down in place of detected."""

import functools
from dataclasses import replace

import numpy as np

from benchmarks.scenes import Camera, developed
from orangecontrib.cracks.imaging.homographies import fitted, frame_of, projected, zooms
from orangecontrib.cracks.imaging.reading import content_hash, decode, pixel_hash
from orangecontrib.cracks.measuring.jobs import grey_of
from orangecontrib.cracks.measuring.quality import Quality
from orangecontrib.cracks.registration.overlaps import inside
from orangecontrib.cracks.survey.assessment import Assessment, Criteria, Photograph
from orangecontrib.cracks.survey.document import Survey
from orangecontrib.cracks.survey.numbering import numbered
from orangecontrib.cracks.survey.review import Review
from orangecontrib.cracks.survey.scales import ScaleInput
from orangecontrib.cracks.synthetic.strokes import shade, stroke

from .support import scratch, sound
from .surveys import findings_of, line

SHAPE = 480, 640


@functools.cache
def bare(seed=2):
    """700 by 1500 pixels of concrete, each a millimetre."""
    return sound(4 * seed + 2, 1500)[:700]


def course(start, end):
    """A wavy line of closely spaced points. Those with one start and direction coincide."""
    start, way = np.array(start, float), np.subtract(end, start)
    along = np.arange(0, np.hypot(*way), 0.5)[:, None]
    way = way / np.hypot(*way)
    return start + along * way + 6 * np.sin(along / 23) * way[::-1] * (1, -1)


def length_of(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()


def at(x, y=350, size=1.0, *angles):
    return Camera(SHAPE, (x, y), size, *angles)


def in_view(camera, points):
    """The pixels at which a camera without distortion shows these places."""
    frame = frame_of(camera.shape)
    return projected(fitted(camera.on_wall(frame), frame), points)


def photographed(cameras, drawn=(), listed=None, wall=None, scales=None, relit=0):
    """A survey of the wall from each named camera. A name's folder is its element.

    `drawn` and `listed` are (course, width): what is on the wall, and what the findings hold.
    """
    folder, assessed, walls = scratch(), {}, wall if isinstance(wall, dict) else {}
    for index, (name, camera) in enumerate(cameras.items()):
        pixels = walls.get(name, bare() if wall is None or walls else wall)
        for path, width in drawn:
            pixels = shade(pixels, -0.8 * stroke(pixels.shape[:2], path, np.full(len(path), width)))
        random = np.random.default_rng([index, relit])
        content = developed(camera.sees(pixels, 1, (-0.5, -0.5)), random, 0.5, 1, relit, 92)
        (file := folder / f"{index}.jpg").write_bytes(content)
        own = listed.get(name, drawn) if isinstance(listed, dict) else listed
        views = ((in_view(camera, p), w) for p, w in (drawn if own is None else own))
        cracks = [
            line(*points[seen], width=width / camera.mm_per_pixel)
            for points, width in views
            if (seen := inside(points, camera.shape, 2)).sum() > 40
        ]
        for crack in cracks:  # nearer parts look wider
            way = fitted(frame_of(camera.shape), camera.on_wall(frame_of(camera.shape)))
            for size in ("width", "low", "high"):
                crack.stations[size] *= camera.mm_per_pixel / zooms(way, crack.points)
        pixels = decode(content)
        facts = {"pixel_hash": pixel_hash(pixels), "quality": Quality.of(grey_of(pixels), None)}
        findings = numbered(replace(findings_of(cracks, **facts), shape=camera.shape), [], [])[0]
        scale = ScaleInput("mm_per_pixel", camera.mm_per_pixel, "ruler")
        has_scale = scales is None or name in scales
        photograph = Photograph(
            name, str(file), name.rpartition("/")[0], scale if has_scale else None
        )
        assessed[index] = Assessment(
            photograph, content_hash(content), findings, Review(), [], Criteria()
        )
    return Survey((), Criteria(), [photo.photograph for photo in assessed.values()], assessed)
