"""Which pixels are crack, by the built-in network, run only where the heat is warm."""

from importlib.resources import files
from itertools import product

import numpy as np
import safetensors.torch
import torch
from PIL import Image
from scipy import ndimage

from ..detection.builtin import builtin_detector
from ..imaging.reading import resize
from ..imaging.tiles import SMALLEST_FAR_VIEW
from ..networks.devices import PLAIN_CPU, Device, running_on
from ..networks.probing import first_working
from ..networks.running import frozen_network
from ..networks.speedups import made_fast
from ..progress import Progress, Step, part, silent
from .decoder import MaskDecoder, stages
from .warmth import CELL

CORE, MARGIN = 256, 32
LEAST_LOGIT = -1.0
FAR = 4  # times smaller, for cracks so wide that their inside looks like a surface
WIDEST_NEAR = 20


class MaskFinder:
    def __init__(self, progress: Progress = silent) -> None:
        self._network = frozen_network(builtin_detector().backbone, progress)
        first_working(self._load_decoder)

    def _load_decoder(self, device: Device) -> None:
        decoder = MaskDecoder().eval().requires_grad_(False)
        content = files(__package__).joinpath("decoder.safetensors").read_bytes()
        decoder.load_state_dict(safetensors.torch.load(content))
        with running_on(device):
            self._device, self._decoder = device, made_fast(decoder, device)
        if device != PLAIN_CPU:  # it has operators that the network has not
            self._window(np.zeros((CORE + 2 * MARGIN, CORE + 2 * MARGIN, 3), np.uint8))

    @torch.no_grad()
    def _window(self, pixels: np.ndarray) -> np.ndarray:
        height, width = pixels.shape[:2]
        padded = np.pad(pixels, ((0, -height % CELL), (0, -width % CELL), (0, 0)), "symmetric")
        with running_on(self._network.device):
            x = self._network.normalised(padded[None])
            inputs = x, *stages(self._network.module.whole, x)
        with running_on(device := self._device):
            logits = self._decoder(*(maps.to(device.name, device.precision) for maps in inputs))
            return (logits[0, :height, :width] > LEAST_LOGIT).cpu().numpy()

    def _view(
        self, image: np.ndarray, warm: np.ndarray, cell: int, progress: Progress
    ) -> np.ndarray:
        shape, side = image.shape[:2], CORE + 2 * MARGIN
        mask = np.zeros(shape, bool)
        corners = list(product(*(range(0, n, CORE) for n in shape)))
        for number, (y, x) in enumerate(corners):
            cells = warm[y // cell : (y + CORE) // cell, x // cell : (x + CORE) // cell]
            if not cells.any():
                continue
            progress(Step(number / len(corners), "Outlining cracks"))
            top, left = (
                max(min(at - MARGIN, n - side), 0) for at, n in zip((y, x), shape, strict=True)
            )
            found = self._window(image[top : top + side, left : left + side])
            core = found[y - top : y - top + CORE, x - left : x - left + CORE]
            kept = cells.repeat(cell, 0).repeat(cell, 1)[: core.shape[0], : core.shape[1]]
            mask[y : y + CORE, x : x + CORE] = core & kept
        return mask

    def __call__(self, image: np.ndarray, warm: np.ndarray, progress: Progress) -> np.ndarray:
        """`warm` has a cell for every 16 by 16 pixels."""
        mask = self._view(image, warm, CELL, part(progress, 0, 0.9))
        height, width = (n // FAR for n in image.shape[:2])
        if min(height, width) < SMALLEST_FAR_VIEW:
            return mask
        far = np.asarray(Image.fromarray(image).reduce(FAR))[:height, :width]
        wide = ndimage.grey_opening(
            self._view(far, warm, CELL // FAR, part(progress, 0.9, 1)), WIDEST_NEAR // FAR
        )
        if wide.any():
            covered = resize(wide.view(np.uint8) * np.uint8(255), height * FAR, width * FAR)
            mask[: height * FAR, : width * FAR] |= covered > 127
        return mask
