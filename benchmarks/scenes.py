"""Rendered photographs of a flat wall, through a camera whose geometry is known exactly."""

import functools
import io
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from orangecontrib import cracks
from orangecontrib.cracks.imaging import card
from orangecontrib.cracks.imaging.card_finding import cards_in
from orangecontrib.cracks.imaging.card_page import card_png
from orangecontrib.cracks.survey.mapping import scale_found

GRID = 8  # pixels between the rays that are worked out


@dataclass(frozen=True)
class Camera:
    """It looks at `centre` on the wall. Lengths there are in millimetres, and angles in degrees."""

    shape: tuple
    centre: tuple
    mm_per_pixel: float  # at the centre, along the axis of the tilt
    tilt: float = 0
    azimuth: float = 0  # of that axis
    roll: float = 0
    distortion: float = 0  # the share by which the lens moves a corner of the picture
    focal: float = 0.8  # in widths of the picture

    def on_wall(self, pixels, height=None):
        """What rows (x, y) of pixels show of the wall, or of a sheet `height(x, y)` above it."""
        size = np.array(self.shape[::-1])
        off = np.asarray(pixels, float) - (size - 1) / 2
        off *= 1 + self.distortion * (off**2).sum(1, keepdims=True) / (size @ size / 4)
        axis = np.array([np.cos(np.radians(self.azimuth)), np.sin(np.radians(self.azimuth)), 0])
        turn = Rotation.from_rotvec(self.tilt * axis, degrees=True)
        turn *= Rotation.from_euler("z", self.roll, degrees=True)
        focal = self.focal * max(size)
        rays = turn.apply(np.column_stack([off, np.full(len(off), focal)]))
        eye = np.array([*self.centre, 0]) - turn.apply([0, 0, focal * self.mm_per_pixel])
        above = 0
        for _ in range(6 if height else 1):
            places = eye[:2] + rays[:, :2] * ((-above - eye[2]) / rays[:, 2])[:, None]
            above = height(*places.T) if height else 0
        return places

    def sees(self, picture, mm_per_pixel, corner=(0, 0), height=None, outside=None):
        """The view of a picture on the wall, whose top left corner lies at `corner`."""
        rows, columns = (-(-n // GRID) + 2 for n in self.shape)
        grid = (np.indices((rows, columns))[::-1].reshape(2, -1).T - 0.5) * GRID - 0.5
        places = (self.on_wall(grid, height) - corner) / mm_per_pixel - 0.5
        places = places.reshape(rows, columns, 2).astype(np.float32)
        places = cv2.resize(places, None, fx=GRID, fy=GRID)[GRID:, GRID:]
        places = np.ascontiguousarray(places[: self.shape[0], : self.shape[1]])
        if (shrinking := self.mm_per_pixel / mm_per_pixel) > 1.2:  # a sensor averages
            picture = cv2.GaussianBlur(picture, (0, 0), 0.35 * shrinking)
        if outside is None:
            return cv2.remap(picture, places, None, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
        view = outside.copy()
        return cv2.remap(picture, places, None, cv2.INTER_LINEAR, view, cv2.BORDER_TRANSPARENT)


@functools.cache
def printed_card():
    """The card as ink on paper, in RGB, and the millimetres of one of its pixels."""
    picture = Image.open(io.BytesIO(card_png()))
    paper = 35 + np.asarray(picture.convert("RGB").reduce(2)) * (190 / 255)
    return paper.astype(np.uint8), 2 * 25.4 / picture.info["dpi"][0]


def with_card(view, camera, middle, sag=(0, 0), hidden=0):
    """The view with a card at `middle`. Its ends curl `sag` millimetres off the wall, each way.

    A thumb covers the share `hidden` of its length.
    """
    paper, size = printed_card()
    half = np.array(paper.shape[1::-1]) * size / 2
    paper = paper.copy()
    paper[:, : round(hidden * paper.shape[1])] = (200, 150, 130)

    def height(*place):
        shares = (np.clip((p - m) / h, -1, 1) for p, m, h in zip(place, middle, half, strict=True))
        return sum(most * share**2 for most, share in zip(sag, shares, strict=True))

    return camera.sees(paper, size, middle - half, height if any(sag) else None, view)


def developed(view, random, blur=0.7, noise=2, relit=0, quality=88):
    """The view as a JPEG file's bytes. With `relit` from 0 to 1, the light and tone curve vary."""
    light = cv2.GaussianBlur(view, (0, 0), blur).astype(np.float32) / 255
    if relit:
        patches = np.exp(
            random.normal(0, 0.12 * relit, (3, 4)) + random.uniform(-0.3, 0.05) * relit
        )
        patches = cv2.resize(patches.astype(np.float32), view.shape[1::-1], None, 0, 0, 2)
        light = (
            light ** np.exp(random.uniform(-0.25, 0.25) * relit, dtype="f4") * patches[..., None]
        )
    light = light * 255 + noise * random.standard_normal((*view.shape[:2], 1), np.float32)
    stream = io.BytesIO()
    Image.fromarray((light + 0.5).clip(0, 255).astype(np.uint8)).save(
        stream, "JPEG", quality=quality
    )
    return stream.getvalue()


def within(camera, shape):
    """The camera, with its picture cut down until it shows only a wall of this many millimetres."""
    while True:
        edge = np.array([(x, y) for x in (0, 0.5, 1) for y in (0, 0.5, 1)]) * camera.shape[::-1]
        places = camera.on_wall(edge)
        if (places >= 0).all() and (places <= shape[::-1]).all():
            return camera
        camera = replace(camera, shape=tuple(int(0.98 * n) for n in camera.shape))


def survey_of(folder, files, **options):
    """The survey of these files' bytes, which are written to a new folder under their names."""
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return cracks.inspect(folder, **options)


def card_scene(ground, random, shares=(0.12, 0.35), most_sag=0, most_hidden=0):
    """A JPEG of a card from up to 30°, and its camera. `shares` bound its share of the width."""
    shape = ground.shape[:2]
    size = card.WIDTH / (random.uniform(*shares) * shape[1])
    angles = random.uniform(0, 30), *random.uniform(0, 360, 2)
    camera = Camera(shape, (500, 500), size, *angles, random.uniform(-0.015, 0.015))
    middle = camera.on_wall([random.uniform(0.25, 0.75, 2) * shape[::-1]])[0]
    sag = random.permutation([random.uniform(0, most_sag), 0])
    view = with_card(camera.sees(ground, size), camera, middle, sag, random.uniform(0, most_hidden))
    return developed(view, random, random.uniform(0.5, 1.3)), camera


def scale_errors(pixels, camera, random):
    """The card's errors on short lines all over the picture, and those that it states; or None."""
    cards = cards_in(pixels)
    scale = scale_found(cards[0].scale, camera.shape) if cards else ""
    if isinstance(scale, str):
        return None
    starts = random.uniform(0, 1, (200, 2)) * camera.shape[::-1]
    ends = starts + random.normal(0, 10, starts.shape)
    ours, true = (
        np.linalg.norm(f(starts) - f(ends), axis=1) for f in (scale.to_surface, camera.on_wall)
    )
    return abs(ours / true - 1), scale.errors_at(starts)
