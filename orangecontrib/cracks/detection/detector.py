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
    """From a map to a score: the mean of all its cells, or of the hottest `cells`.

    More concrete holds more look-alikes, so the score of a map with n times `tile_cells` cells is
    divided by 1 + `area_penalty` ln n.
    """

    rule: Literal["mean", "hottest"]
    cells: int = 0
    area_penalty: float = 0.0
    tile_cells: int = 256

    def count(self, size: int) -> int:
        return size if self.rule == "mean" else min(self.cells, size)

    def pooled(self, heat: np.ndarray) -> float:
        return float(np.sort(heat, axis=None)[-self.count(heat.size) :].mean(dtype=np.float32))

    def __call__(self, heat: np.ndarray) -> float:
        tiles = max(heat.size / self.tile_cells, 1)
        return self.pooled(heat) / (1 + self.area_penalty * math.log(tiles))


@dataclass(frozen=True)
class ColourScale:
    """The ends of the heatmaps' logarithmic scale, as multiples of the threshold."""

    low: float
    high: float

    def position(self, multiples: np.ndarray | float) -> np.ndarray:
        """From 0 to 1 along the scale."""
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
    """Turns an image into a map and the map into a score. Cracked means above `threshold`."""

    backbone: Backbone
    head: Head
    sizing: Sizing
    pooling: Pooling
    colours: ColourScale
    threshold: float = 1.0
    threshold_rule: str = "not set"
    threshold_cells: int = 0  # the size of a typical map among those that set the threshold
    trained_on: frozenset[str] = field(default=frozenset(), repr=False)
    calibrated_on: frozenset[str] = field(default=frozenset(), repr=False)
    labels: Meanings = field(default_factory=dict)
    training: Mapping[str, Any] = field(default_factory=dict, repr=False)
    source_photographs: frozenset[str] = field(default=frozenset(), repr=False)  # of its tiles
    decoder: Mapping[str, np.ndarray] | None = field(default=None, repr=False)  # of masks

    @cached_property
    def map_identity(self) -> str:
        """Equal for detectors whose maps are equal, so a new threshold recomputes nothing."""
        parts = [self.backbone.identity, self.backbone.stride, repr(self.sizing), self.head.layers]
        return _digest(json.dumps(parts, sort_keys=True), self.head.tensors)

    @cached_property
    def mask_identity(self) -> str:
        """Equal for detectors whose maps and masks are equal."""
        return _digest(self.map_identity, self.decoder or {})

    @property
    def name(self) -> str:
        recipe = self.training.get("recipe", "unknown")
        return self.training.get("title") or f"Trained ({self.backbone.title}, {recipe} recipe)"

    def is_cracked(self, scores: np.ndarray) -> np.ndarray:
        return scores > self.threshold

    def probability(self, scores: np.ndarray) -> np.ndarray:
        """Rises strictly with the score and is one half at the threshold; not a true frequency."""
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
