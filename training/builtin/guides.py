"""A network's predictions for real images, which say where to crop and which labels to doubt."""

import numpy as np
import torch

from benchmarks.datasets import other_cameras, outline_of
from orangecontrib.cracks.imaging.reading import read_image

from .examples import CELL, OUTLINED_SHARES, Guide
from .losses import tile_logits
from .outlines import outlined


@torch.no_grad()
def outputs(network, image):
    """One image's logits: of any crack for each cell, and of the mask for each pixel.

    Both are (row, column), for the image padded to whole cells.
    """
    padding = [(0, -n % CELL) for n in image.shape[:2]]
    cells, pixels = network.eval()(np.pad(image, [*padding, (0, 0)], "symmetric")[None])
    network.train()
    return cells[0, 0].numpy(), pixels[0]


def outlined_sets(network, data):
    """The training targets of every outlined image, by the name of its set.

    The outlines of the walls omit hairlines. Where `network` sees a crack far from any outline, the
    pixels are ignored and not taught as uncracked.
    """

    def target(name, path):
        image, outline = read_image(path), outline_of(path)
        overlooked = np.zeros_like(outline)
        if name == "walls":
            overlooked = (outputs(network, image)[0] > 0).repeat(CELL, 0).repeat(CELL, 1)
        return outlined(image, outline, name == "masonry", overlooked)

    return {
        name: [target(name, path) for path in other_cameras(data, name, "training")]
        for name in OUTLINED_SHARES
    }


def guide_of(network, examples, first=None):
    """The network's predictions for the examples' tiles and uncracked images.

    Given the `first` guide, it keeps that one's beliefs, averages the two guides' maps of the
    cracked tiles, and adds masks of those tiles.
    """
    alarms = {
        name: [outputs(network, image)[0] for image in images]
        for name, images in examples.uncracked.items()
    }
    if first is None:
        maps = np.stack([outputs(network, image)[0] for image in examples.images])
        return Guide(tile_logits(torch.tensor(maps)).sigmoid().numpy(), maps, {}, alarms)
    maps, masks = first.maps.copy(), {}
    for tile in np.flatnonzero(examples.cracked):
        cells, pixels = outputs(network, examples.images[tile])
        maps[tile] = (maps[tile] + cells) / 2
        masks[tile] = (pixels.sigmoid() * 255).byte().numpy()
    return Guide(first.belief, maps, masks, alarms)
