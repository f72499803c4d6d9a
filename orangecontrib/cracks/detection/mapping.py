"""From the pixels of an image of any size to its map of heat."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np
import torch

from ..errors import CrackError, explained
from ..imaging.reading import resize
from ..networks.devices import running_on
from ..networks.running import frozen_network
from ..progress import Progress, Step, part, silent
from .detector import Detector
from .heads import restored

Watch = Callable[[np.ndarray, np.ndarray], None]
"""Is shown each tile's features, as (channel, row, column), and its heat."""


class Mapper:
    """A detector, loaded and ready to run."""

    def __init__(self, detector: Detector, progress: Progress = silent) -> None:
        self.network = frozen_network(detector.backbone, progress)
        self._sizing = detector.sizing
        self._stride = detector.backbone.stride
        head = restored(detector.head)
        self._check(head)
        head = head.to(self.network.device.name)
        entry = int(isinstance(head[0], torch.nn.BatchNorm2d))
        self._standardise, self._head = head[:entry], head[entry:]

    def _check(self, head: torch.nn.Module) -> None:
        """A model file may describe parts that do not fit each other."""
        damaged = CrackError("The model's head does not fit its backbone. The file is damaged.")
        side = self._sizing.side
        features = self.network(np.zeros((1, side, side, 3), np.uint8)).float().cpu()
        try:
            heat = head(features).sum(1)  # on the processor, so that no device can be at fault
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
        """The hottest of the maps at each scale, with the cells of the first."""
        first, *others = self._sizing.views(image)
        heat = self.stitched(first, progress, watch)
        for view in others:
            far = self.stitched(view, part(progress, 1, 1), watch, self._sizing.wide_only)
            heat = np.maximum(heat, resize(far, *heat.shape))
        if not np.isfinite(heat).all():
            raise CrackError("The model gives no usable scores. Train it again at a lower rate.")
        return heat

    def _run(self, tiles: np.ndarray, wide_only: bool = False) -> tuple[np.ndarray, np.ndarray]:
        with running_on(self.network.device):
            features = self._standardise(self.network(tiles).float())
            maps = self._head(features)
            return features.cpu().numpy(), (maps[:, -1] if wide_only else maps.sum(1)).cpu().numpy()

    def stitched(
        self,
        view: np.ndarray,
        progress: Progress,
        watch: Watch | None = None,
        wide_only: bool = False,
    ) -> np.ndarray:
        sizing, stride = self._sizing, self._stride
        if wide_only:  # mirrored to fill a tile, a straight joint would bend like a crack
            sizing = replace(sizing, side=min(sizing.side, min(view.shape[:2]) // stride * stride))
        padded = sizing.padded(view, stride)
        places = list(product(*map(sizing.starts, padded.shape[:2])))
        cells = sizing.side // stride
        # Where tiles overlap, trust the one that sees more of a cell's surroundings.
        ramp = np.minimum(np.arange(cells), np.arange(cells)[::-1]) + 0.1
        trust = np.outer(ramp, ramp)
        total, weight = np.zeros((2, padded.shape[0] // stride, padded.shape[1] // stride))
        batch = self.network.device.batch
        for start in range(0, len(places), batch):
            if start:
                progress(Step(start / len(places), "Scoring a large photograph"))
            corners = places[start : start + batch]
            tiles = np.stack([padded[y : y + sizing.side, x : x + sizing.side] for y, x in corners])
            features, maps = self._run(tiles, wide_only)
            for (y, x), seen, heat in zip(corners, features, maps, strict=True):
                if watch:  # but not the mirrored margin
                    rows, columns = (
                        -(-n // stride) for n in (view.shape[0] - y, view.shape[1] - x)
                    )
                    watch(seen[:, :rows, :columns], heat[:rows, :columns])
                lacking = cells - len(heat)  # AlexNet drops a cell
                heat = np.pad(heat, (0, lacking), mode="edge") if lacking else heat
                window = np.s_[y // stride : y // stride + cells, x // stride : x // stride + cells]
                total[window] += heat * trust
                weight[window] += trust
        rows, columns = (-(-n // stride) for n in view.shape[:2])
        return (total / weight)[:rows, :columns].astype(np.float32)
