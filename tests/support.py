"""Generated images and small trained detectors that many tests share."""

import csv
import functools
import os
import tempfile
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from orangecontrib.cracks.cli import main
from orangecontrib.cracks.detection.recipes import DEFAULT
from orangecontrib.cracks.environment import cache_folder
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.synthetic.drawn_cracks import crack_path
from orangecontrib.cracks.synthetic.samples import concrete, sample_tile
from orangecontrib.cracks.synthetic.strokes import blur, shade, stroke

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public images are not here")
QUICK = replace(DEFAULT, backbone="resnet18", examples=160, epochs=20)


def scratch():
    cache_folder().mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=cache_folder()))


def offline(home):
    """An environment with empty caches, no weights, and downloads switched off."""
    places = {f"ORANGE_CRACKS_{name}": str(home / name) for name in ("CACHE", "DATA", "WEIGHTS")}
    return {**os.environ, **places, "HF_HUB_OFFLINE": "1"}


def run(*words):
    return main([str(word) for word in words])


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig", "surrogateescape").splitlines(True)))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.links = "", []
        self.feed(path.read_text("utf-8"))

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, _tag, attributes):
        self.links += [value for name, value in attributes if name in ("src", "href")]


def camera(**tags):
    exif = Image.Exif()
    for name, value in tags.items():
        (exif if name in ("Make", "Software") else exif.get_ifd(IFD.Exif))[Base[name]] = value
    return exif


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def sound(seed, side=256):
    return concrete("deck", seed % 4, np.random.default_rng(seed), side)


def planted(image, x, y, angle=0.0, length=70, width=3.0):
    path = crack_path(np.random.default_rng(1), np.array([x, y], float), angle, length)
    cover = stroke(image.shape[:2], path, np.full(len(path), width))
    return shade(image, -0.7 * blur(cover, 0.7))


def cracked(seed):
    return planted(sound(seed), 90 + seed * 7 % 80, 128, seed, 300)


def write_folder(root, sound_count, crack_count, seed, names=("uncracked", "cracked")):
    for number in range(sound_count):
        save(root / names[0] / f"{number}.png", sound(seed + number))
    for number in range(crack_count):
        save(root / names[1] / f"{number}.png", cracked(seed + 500 + number))
    return root


@functools.cache
def folder(role):
    """Three sets that share no image, but share their files' names."""
    counts = {"training": (24, 3, 1000), "calibration": (8, 8, 2000), "test": (7, 5, 3000)}
    return find_images(write_folder(scratch() / role, *counts[role]))


@functools.cache
def detector():
    from orangecontrib.cracks.detection.training import train

    images = folder("training")
    return train(images.paths, images.truth(), recipe=QUICK).detector


def varied(count, seed):
    """Tiles of all surfaces with look-alikes, every other one cracked."""
    surfaces = ("deck", "wall", "pavement")
    return [
        sample_tile(surfaces[n % 3], n % 9, np.random.default_rng([seed, n]), n % 2 == 1)
        for n in range(count)
    ]


@functools.cache
def two_cracks():
    """600 by 900 pixels: an upright crack 8 pixels wide on the left, and one of 3 on the right."""
    return planted(planted(sound(6, 900)[:600], 220, 300, 1.57, 480, 8), 680, 300, 1.3, 400, 3)
