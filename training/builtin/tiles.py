"""SDNET2018's tiles, split into training, validation and test by their source photographs."""

import tomllib
from pathlib import Path

import numpy as np

from orangecontrib.cracks.imaging.reading import read_image

SURFACES = ("deck", "wall", "pavement")
PHOTOGRAPHS = {
    use: frozenset(names.split())
    for use, names in tomllib.loads(
        Path(__file__).with_name("photographs.toml").read_text()
    ).items()
}


def photograph_of(path):
    """The number of a tile's source photograph, such as "7001" for 7001-12.jpg."""
    return Path(path).name.partition("-")[0]


class Tiles:
    """The tiles of one `use`: "training", "validation" or "test". Indexing reads an RGB image."""

    def __init__(self, data, use):
        every = sorted((data / "sdnet2018").glob("*/*/*.jpg"))
        self.paths = [path for path in every if photograph_of(path) in PHOTOGRAPHS[use]]
        self.cracked = np.array([path.parent.name == "cracked" for path in self.paths])
        self.surfaces = np.array([path.parent.parent.name for path in self.paths])
        self.photographs = np.array([photograph_of(path) for path in self.paths])

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return read_image(self.paths[index])
