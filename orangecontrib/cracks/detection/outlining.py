"""How likely each pixel is to be crack, from the same pass as the heat."""

from functools import partial

import numpy as np
import torch

from ..errors import CrackError
from ..networks.devices import PLAIN_CPU, Device, running_on
from ..networks.probing import first_working
from ..networks.speedups import made_fast
from ..progress import Progress, part, silent
from .decoder import MaskDecoder
from .detector import Detector
from .mapping import Mapper, Slices, Window

Chances = dict[int, np.ndarray]
"""For each view that may hold a crack, by its scale's number: from 0 to 255 for each pixel."""


def _restored(detector: Detector) -> MaskDecoder:
    with torch.device("meta"):
        decoder = MaskDecoder()
    try:
        state = {
            key: torch.tensor(value).float() for key, value in (detector.decoder or {}).items()
        }
        decoder.load_state_dict(state, assign=True)
    except (RuntimeError, TypeError) as error:
        raise CrackError("The model's mask decoder is damaged.") from error
    return decoder.eval().requires_grad_(False)


class Outliner:
    """A detector that has a mask decoder. At full size it decodes where heat reaches `least`."""

    def __init__(self, detector: Detector, mapper: Mapper, least: float) -> None:
        self._detector, self._mapper, self._least = detector, mapper, least
        first_working(self._load)

    def _load(self, device: Device) -> None:
        decoder = _restored(self._detector)
        with running_on(device):
            self.device, self._decoder = device, made_fast(decoder, device)
        if device != PLAIN_CPU:  # it has operators that the network has not
            blank = np.zeros((256, 256, 3), np.uint8)
            self._decoded(next(self._mapper.windows(blank, 0, silent)))

    def _decoded(self, window: Window) -> np.ndarray:
        with running_on(device := self.device):
            logits = self._decoder(*(x.to(device.name, device.precision) for x in window.stages))
            return (logits[0].sigmoid() * 255).byte().cpu().numpy()

    def _add(self, chances: Chances, window: Window) -> None:
        if window.view == 0 and window.heat.max() < self._least:
            return
        if window.view not in chances:
            chances[window.view] = np.zeros(window.shape, np.uint8)
        into, rim = chances[window.view][window.place], self._detector.sizing.overlap // 2
        core = tuple(  # a neighbour sees more around the rim
            slice(rim * (at.start > 0), min(at.stop, n) - at.start - rim * (at.stop < n))
            for at, n in zip(window.place, window.shape, strict=True)
        )
        into[core] = self._decoded(window)[core]

    def with_heat(self, image: np.ndarray, progress: Progress) -> tuple[np.ndarray, Chances]:
        chances: Chances = {}
        return self._mapper(image, progress, partial(self._add, chances)), chances

    def where(self, image: np.ndarray, searched: np.ndarray, progress: Progress) -> Chances:
        """Passes over the windows at full size in which no cell of `searched` is true."""
        chances: Chances = {}
        cell = self._detector.backbone.stride

        def wanted(place: Slices) -> bool:
            return bool(
                searched[tuple(slice(at.start // cell, at.stop // cell) for at in place)].any()
            )

        for number, view in enumerate(self._detector.sizing.views(image)):
            within = part(progress, 1, 1) if number else progress
            for window in self._mapper.windows(view, number, within, None if number else wanted):
                self._add(chances, window)
        return chances
