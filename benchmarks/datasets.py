"""The public images that the benchmarks read, and which of them may be reported on."""

import argparse
import hashlib
import time
from pathlib import Path

import cv2
import numpy as np

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.imaging.reading import read_image
from orangecontrib.cracks.imaging.sdnet import source_photographs

SURFACES = ("deck", "wall", "pavement")


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder that holds sdnet2018/ and metu/")
    return arguments


def is_for_tuning(photograph):
    """A third of the photographs chose our recipe's settings, so report on the others."""
    return hashlib.sha256(photograph.encode()).digest()[0] % 3 == 0


class Images:
    def __init__(self, data, name):
        folder = find_images(data / name if name == "metu" else data / "sdnet2018" / name)
        self.paths = np.array(folder.paths)
        self.truth = folder.truth()
        self.photographs = np.array(source_photographs(folder.names))
        # METU does not say which photograph a tile is from, so its tiles stand alone.
        self.tuning = np.array(
            [is_for_tuning(p or n) for p, n in zip(self.photographs, folder.names, strict=True)]
        )
        seen = np.isin(self.photographs, list(builtin_detector().source_photographs))
        self.test = ~self.tuning if name == "metu" else ~seen  # for the built-in network


def timed(job):
    start = time.perf_counter()
    return job(), time.perf_counter() - start


# Each half has graffiti, writing and a tell-tale. Only 633 shows a wall of the other half.
VALIDATION_BRIDGES = {351, 390, 422, 473, 586, 626, 639, 646, 663}
OUTLINED = {
    **{name: f"training/{name}" for name in ("walls", "masonry", "drone")},
    **{name: f"checking/{name}" for name in ("bridges", "dam", "asphalt")},
}
UNCRACKED = ("graffiti", "scenes", "textures", "pipes")


def use_of(name, stem):
    """What an image of another camera is set aside for: training, validation or test."""
    if name == "bridges":
        return "validation" if int(stem[-3:]) in VALIDATION_BRIDGES else "test"
    photograph = {
        "masonry": stem.rpartition("_")[0],
        "drone": stem[:8],
        "asphalt": stem[:8],
        "graffiti": stem[:17],  # those of one minute show one wall
    }.get(name, stem)
    tenth = hashlib.sha256(photograph.encode()).digest()[0] % 10
    if name in ("dam", "asphalt"):
        return "validation" if tenth < 5 else "test"
    if tenth == 0:
        return "validation"
    # Walls holds turned copies under other names, so no figure may rest on it.
    return "test" if tenth < 3 and name in ("masonry", "drone", "graffiti") else "training"


def other_cameras(data, name, use):
    folder = f"{OUTLINED[name]}/images" if name in OUTLINED else f"training/no-cracks/{name}"
    return [p for p in sorted((data / folder).rglob("*.jpg")) if use_of(name, p.stem) == use]


def outline_of(path):
    return read_image(path.parent.parent / "masks" / f"{path.stem}.png")[..., 0] > 127


def fullest(path, shape):
    """The pixels and outline of a photograph's most cracked part, at most this high and wide."""
    pixels, outline = read_image(path), outline_of(path)
    size = np.minimum(shape, outline.shape)
    counts = cv2.boxFilter(outline[::16, ::16].astype("f4"), -1, size[::-1] // 16, anchor=(0, 0))
    counts = counts[tuple(slice(n) for n in (outline.shape - size) // 16 + 1)]
    top, left = 16 * np.array(np.unravel_index(counts.argmax(), counts.shape))
    box = np.s_[top : top + size[0], left : left + size[1]]
    return pixels[box].copy(), outline[box]
