"""Train the detector that has not met SDNET2018: python -m training.stand_in DATA"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from benchmarks.datasets import other_cameras, outline_of, parser
from orangecontrib.cracks import exploration
from orangecontrib.cracks.detection.model_file import save_detector
from orangecontrib.cracks.detection.training import train
from orangecontrib.cracks.imaging.reading import hashes_of, read_image
from orangecontrib.cracks.progress import silent
from orangecontrib.cracks.synthetic.samples import SURFACES, sample_tile

from .builtin.camera import photographed
from .builtin.surroundings import asphalt
from .focus import RECIPE

SIDE, PIECE = 256, 128
SOURCES = {"walls": 900, "drone": 200, "textures": 150}  # tries at a tile of each class
GENERATED = 500


def _sound_tile(image, outline, rng):
    """An uncracked tile from the image, or None if none is found.

    Few images have a whole tile without a crack, so a smaller piece may be mirrored to full size.
    """
    near = ndimage.maximum_filter(outline | (image.max(2) < 10), 25)  # avoid black corners too
    for side in (side for side in (SIDE, 176, PIECE) if side <= min(outline.shape)):
        for top, left in rng.integers(0, np.array(outline.shape) - side + 1, (20, 2)):
            box = np.s_[top : top + side, left : left + side]
            if not near[box].any():
                return np.pad(image[box], [(0, SIDE - side)] * 2 + [(0, 0)], "symmetric")
    return None


def _cracked_tile(image, outline, rng):
    """A tile around a random point of the outline, or None if the outline is empty."""
    if not len(points := np.argwhere(outline)):
        return None
    corner = points[rng.integers(len(points))] - rng.integers(40, SIDE - 40, 2)
    top, left = np.clip(corner, 0, np.array(outline.shape) - SIDE)
    return image[top : top + SIDE, left : left + SIDE]


def _tiles(data, rng):
    """Yield each training tile with its label: 1 for cracked, 0 for uncracked."""
    for name, count in SOURCES.items():
        for path in np.resize(rng.permutation(other_cameras(data, name, "training")), count):
            image = read_image(path)
            outline = np.zeros(image.shape[:2], bool) if name == "textures" else outline_of(path)
            for cracked, cut in enumerate((_sound_tile, _cracked_tile)):
                if (tile := cut(image, outline, rng)) is not None:
                    yield tile, cracked
    for number in range(GENERATED):
        surface = list(SURFACES)[number % len(SURFACES)]
        yield sample_tile(surface, 1000 + number, rng, False) if number % 5 else asphalt(rng), 0


def main():
    data, rng = parser(__doc__).parse_args().data, np.random.default_rng(0)
    paths, truth = [], []
    with tempfile.TemporaryDirectory() as folder:
        for number, (tile, cracked) in enumerate(_tiles(data, rng)):
            paths.append(Path(folder, f"{number}.png"))
            Image.fromarray(photographed(tile, rng, False)).save(paths[-1], compress_level=0)
            truth.append(cracked)
        recipe = replace(RECIPE, examples=3000, most_tiles=1500)
        detector = train(paths, truth, None, recipe).detector
    sources = [path for name in SOURCES for path in other_cameras(data, name, "training")]
    detector = replace(
        detector,
        trained_on=frozenset(hashes_of(sources, silent)),
        training={**detector.training, "title": "Stand-in detector"},
    )
    save_detector(detector, Path(exploration.__file__).with_name("stand-in.fcdd"))
    print(detector.training, detector.threshold)


if __name__ == "__main__":
    main()
