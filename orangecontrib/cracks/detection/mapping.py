"""From the pixels of an image of any size to its map of heat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch

from ..errors import CrackError, explained
from ..imaging.reading import resize
from ..networks.devices import running_on
from ..networks.frozen import frozen_network
from ..progress import Progress, Step, part, silent
from .decoder import stages
from .detector import Detector
from .heads import restored

Slices = tuple[slice, slice]


@dataclass(frozen=True)
class Window:
    """A rectangle of one view (the image at one scale), with the network's output for it."""

    view: int  # the scale's index in the sizing
    shape: tuple[int, ...]  # the whole view's (rows, columns), in pixels
    place: Slices  # (rows, columns) in the view's pixels; it may reach into the mirrored padding
    features: np.ndarray  # as (channel, row, column)
    heat: np.ndarray  # as (row, column), in cells
    stages: list[torch.Tensor]  # what a mask decoder takes, if the detector has one

    def cells(self, stride: int) -> Slices:
        """The (rows, columns) slices of `heat` that lie in the view and not in its padding."""
        rows, columns = (
            -(-(n - at.start) // stride) for n, at in zip(self.shape, self.place, strict=True)
        )
        return slice(rows), slice(columns)


Watch = Callable[[Window], None]


class Mapper:
    """A detector, loaded and ready to run."""

    def __init__(self, detector: Detector, progress: Progress = silent) -> None:
        self.network = frozen_network(detector.backbone, progress)
        self._sizing, self._has_decoder = detector.sizing, detector.decoder is not None
        self._stride = detector.backbone.stride
        head = restored(detector.head)
        self._check(head)
        head = head.to(self.network.device.name)
        entry = int(isinstance(head[0], torch.nn.BatchNorm2d))
        self._standardise, self._head = head[:entry], head[entry:]

    def _check(self, head: torch.nn.Module) -> None:
        """Raise CrackError if the head does not fit the backbone, as in a damaged model file."""
        damaged = CrackError("The model's head does not fit its backbone. The file is damaged.")
        side = self._sizing.side
        features = self.network(np.zeros((1, side, side, 3), np.uint8)).float().cpu()
        try:
            heat = head(features).sum(1)  # on the CPU, so that a GPU error cannot pass for damage
        except (RuntimeError, TypeError, ValueError) as error:
            if explained(error):
                raise
            raise damaged from error
        cells = side // self._stride
        if heat.shape[1:] not in ((cells, cells), (cells - 1, cells - 1)):
            raise damaged

    def __call__(
        self, image: np.ndarray, progress: Progress = silent, watch: Watch | None = None
    ) -> np.ndarray:
        """The heat of an RGB image as (row, column): for each cell, the maximum over the scales.

        The cells are those of the first scale. `watch` is called with every window.
        """
        first, *others = self._sizing.views(image)
        heat = self.stitched(first, progress, watch)
        for number, view in enumerate(others, 1):
            far = self.stitched(view, part(progress, 1, 1), watch, number)
            heat = np.maximum(heat, resize(far, *heat.shape))
        if not np.isfinite(heat).all():
            raise CrackError("The model gives no usable scores. Train it again at a lower rate.")
        return heat

    def _run(
        self, tiles: np.ndarray, wide_only: bool
    ) -> tuple[np.ndarray, np.ndarray, list[torch.Tensor]]:
        network, layers = self.network, []
        with running_on(network.device):
            if self._has_decoder:
                pixels = network.normalised(tiles)
                layers = [pixels, *stages(network.module.whole, pixels)]
            features = self._standardise((layers[-1] if layers else network(tiles)).float())
            maps = self._head(features)
            heat = maps[:, -1] if wide_only else maps.sum(1)
            return features.cpu().numpy(), heat.cpu().numpy(), layers

    def windows(
        self,
        view: np.ndarray,
        number: int,
        progress: Progress,
        wanted: Callable[[Slices], bool] | None = None,
    ) -> Iterator[Window]:
        """Run the network over a view at scale index `number`, and yield each window.

        `wanted` is given a window's place, and can return False to skip it.
        """
        wide_only = self._sizing.wide_only and number > 0
        padded, rows, columns = self._sizing.cover(view, self._stride, wide_only)
        places = list(filter(wanted, product(rows, columns)))
        tiles = padded[rows[0], columns[0], 0].size / self._sizing.side**2
        batch = max(int(self.network.device.batch / max(tiles, 1)), 1)
        for start in range(0, len(places), batch):
            if start:
                progress(Step(start / len(places), "Scoring a large photograph"))
            some = places[start : start + batch]
            features, heat, layers = self._run(np.stack([padded[at] for at in some]), wide_only)
            for n, place in enumerate(some):
                own = [layer[n : n + 1] for layer in layers]
                yield Window(number, view.shape[:2], place, features[n], heat[n], own)

    def stitched(
        self, view: np.ndarray, progress: Progress, watch: Watch | None = None, number: int = 0
    ) -> np.ndarray:
        """The heat of one view as (row, column), blended from its overlapping windows."""
        stride = self._stride
        total, weight = np.zeros((2, *(-(-n // stride) for n in view.shape[:2])))
        for window in self.windows(view, number, progress):
            if watch:
                watch(window)
            counts = [(at.stop - at.start) // stride for at in window.place]
            # Where windows overlap, trust the one that sees more of a cell's surroundings.
            trust = np.outer(*(np.minimum(np.arange(n), np.arange(n)[::-1]) + 0.1 for n in counts))
            lacking = counts[0] - len(window.heat)  # AlexNet drops a cell
            heat = np.pad(window.heat, (0, lacking), mode="edge") if lacking else window.heat
            place = tuple(
                slice(at.start // stride, at.start // stride + n)
                for at, n in zip(window.place, counts, strict=True)
            )
            inside = window.cells(stride)
            total[place] += (heat * trust)[inside]
            weight[place] += trust[inside]
        return (total / weight).astype(np.float32)
