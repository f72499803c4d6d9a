"""Each pixel's probability of being crack, from the same network pass that gives the heat."""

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
from .views import CERTAIN, FULL_VIEW, Probabilities


def decoder_of(detector: Detector) -> MaskDecoder:
    """The torch module of a detector's mask decoder, frozen and in evaluation mode."""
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
    """A detector's mask decoder, loaded and ready to run.

    To save time, a window at full size is decoded only if its heat reaches `least_heat`.
    """

    def __init__(self, detector: Detector, mapper: Mapper, least_heat: float) -> None:
        self._detector, self._mapper, self._least_heat = detector, mapper, least_heat
        first_working(self._load)

    def _load(self, device: Device) -> None:
        decoder = decoder_of(self._detector)
        with running_on(device):
            self.device, self._decoder = device, made_fast(decoder, device)
        if device != PLAIN_CPU:  # try it out: the decoder uses operators that the backbone lacks
            blank = np.zeros((256, 256, 3), np.uint8)
            self._decoded(next(self._mapper.windows(blank, FULL_VIEW, silent)))

    def _decoded(self, window: Window) -> np.ndarray:
        """The window's probabilities as (row, column), from 0 to 255."""
        with running_on(device := self.device):
            logits = self._decoder(*(x.to(device.name, device.precision) for x in window.stages))
            return (logits[0].sigmoid() * CERTAIN).byte().cpu().numpy()

    def _add(self, probabilities: Probabilities, window: Window) -> None:
        """Decode a window into its view's map, which is created if it is absent."""
        if window.view == FULL_VIEW and window.heat.max() < self._least_heat:
            return
        if window.view not in probabilities:
            probabilities[window.view] = np.zeros(window.shape, np.uint8)
        into, rim = probabilities[window.view][window.place], self._detector.sizing.overlap // 2
        core = tuple(  # the rim is left to the overlapping window, which sees more around it
            slice(rim * (at.start > 0), min(at.stop, n) - at.start - rim * (at.stop < n))
            for at, n in zip(window.place, window.shape, strict=True)
        )
        into[core] = self._decoded(window)[core]

    def with_heat(self, image: np.ndarray, progress: Progress) -> tuple[np.ndarray, Probabilities]:
        """An RGB image's map of heat and its probabilities, both from one pass."""
        probabilities: Probabilities = {}
        return self._mapper(image, progress, partial(self._add, probabilities)), probabilities

    def where(self, image: np.ndarray, searched: np.ndarray, progress: Progress) -> Probabilities:
        """An RGB image's probabilities, for when its heat is already known.

        `searched` has a flag for each cell of the heat. Windows at full size that hold no true
        cell are skipped; the smaller views are decoded whole.
        """
        probabilities: Probabilities = {}
        cell = self._detector.backbone.stride

        def wanted(place: Slices) -> bool:
            return bool(
                searched[tuple(slice(at.start // cell, at.stop // cell) for at in place)].any()
            )

        for number, view in enumerate(self._detector.sizing.views(image)):
            is_full = number == FULL_VIEW
            within = progress if is_full else part(progress, 1, 1)
            for window in self._mapper.windows(view, number, within, wanted if is_full else None):
                self._add(probabilities, window)
        return probabilities
