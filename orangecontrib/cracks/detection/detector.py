"""A trained detector as plain data: it can be pickled and passed about without torch."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..imaging.labels import Meanings
from ..imaging.tiles import Sizing
from ..networks.catalog import Backbone


@dataclass(frozen=True)
class Pooling:
    """The rule that turns a map into a score: the mean of all cells, or of the hottest `cells`.

    A larger image holds more things that look like cracks, so the score of a map with n times
    `tile_cells` cells is divided by 1 + `area_penalty` ln n.
    """

    rule: Literal["mean", "hottest"]
    cells: int = 0
    area_penalty: float = 0.0
    tile_cells: int = 256

    def count(self, size: int) -> int:
        """How many cells are averaged in a map of `size` cells."""
        return size if self.rule == "mean" else min(self.cells, size)

    def pooled(self, heat: np.ndarray) -> float:
        """The score of a map before the area penalty."""
        return float(np.sort(heat, axis=None)[-self.count(heat.size) :].mean(dtype=np.float32))

    def __call__(self, heat: np.ndarray) -> float:
        """The score of a map, with the area penalty."""
        tiles = max(heat.size / self.tile_cells, 1)
        return self.pooled(heat) / (1 + self.area_penalty * math.log(tiles))


@dataclass(frozen=True)
class ColourScale:
    """The ends of the heatmaps' logarithmic scale, as multiples of the threshold."""

    low: float
    high: float

    def position(self, multiples: np.ndarray | float) -> np.ndarray:
        """Where multiples of the threshold lie on the scale, from 0 (`low`) to 1 (`high`)."""
        within = np.clip(multiples, self.low, self.high)
        return np.log(within / self.low) / np.log(self.high / self.low)


@dataclass(frozen=True)
class Head:
    """The trained layers, each described by its `type` and arguments, and their weights."""

    layers: Sequence[Mapping[str, Any]]
    tensors: Mapping[str, np.ndarray] = field(repr=False)


def _digest(text: str, tensors: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(text.encode())
    for _, tensor in sorted(tensors.items()):
        digest.update(tensor.tobytes())
    return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Detector:
    """A network that gives an image a score; an image is cracked if that is above `threshold`.

    `trained_on` and `calibrated_on` hold the content hashes of the images that it has seen.
    `labels` gives the meaning of each label name, and `training` records how it was trained.
    """

    backbone: Backbone
    head: Head
    sizing: Sizing
    pooling: Pooling
    colours: ColourScale
    threshold: float = 1.0
    threshold_rule: str = "not set"
    threshold_cells: int = 0  # cells in the median map of the images that set the threshold
    trained_on: frozenset[str] = field(default=frozenset(), repr=False)
    calibrated_on: frozenset[str] = field(default=frozenset(), repr=False)
    labels: Meanings = field(default_factory=dict)
    training: Mapping[str, Any] = field(default_factory=dict, repr=False)
    # The numbers of SDNET2018's source photographs whose tiles it has seen.
    source_photographs: frozenset[str] = field(default=frozenset(), repr=False)
    decoder: Mapping[str, np.ndarray] | None = field(default=None, repr=False)  # for MaskDecoder

    @cached_property
    def map_identity(self) -> str:
        """A hash of all that the maps depend on, for cache keys. It leaves out the threshold."""
        parts = [self.backbone.identity, self.backbone.stride, repr(self.sizing), self.head.layers]
        return _digest(json.dumps(parts, sort_keys=True), self.head.tensors)

    @cached_property
    def mask_identity(self) -> str:
        """A hash of all that the maps and the masks depend on, for cache keys."""
        return _digest(self.map_identity, self.decoder or {})

    @property
    def name(self) -> str:
        recipe = self.training.get("recipe", "unknown")
        return self.training.get("title") or f"Trained ({self.backbone.title}, {recipe} recipe)"

    def is_cracked(self, scores: np.ndarray) -> np.ndarray:
        """For each score, whether it is above the threshold. NaN gives False."""
        return scores > self.threshold

    def probability(self, scores: np.ndarray) -> np.ndarray:
        """Scores mapped to the range 0 to 1, with the threshold at one half.

        The order of the scores is kept, but the result is not a calibrated probability.
        """
        return scores / (scores + self.threshold)

    def _key(self) -> tuple[object, ...]:
        seen = self.trained_on, self.calibrated_on
        return self.mask_identity, self.pooling, self.colours, self.threshold, seen

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Detector) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __deepcopy__(self, _memo: object) -> "Detector":
        return self
