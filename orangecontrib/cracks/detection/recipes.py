"""The two recipes. Vary one with `dataclasses.replace`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from ..imaging.tiles import Sizing
from ..networks.catalog import Backbone
from ..synthetic.confetti import draw_confetti
from ..synthetic.drawn_cracks import draw_crack
from ..synthetic.lookalikes import draw_lookalikes
from .detector import ColourScale, Pooling

Anomalies = Callable[[np.ndarray, Generator], tuple[np.ndarray, np.ndarray]]
"""A function that draws an anomaly on an uncracked RGB tile, and returns the tile and a mask."""


@dataclass(frozen=True)
class Recipe:
    """All the settings for training a detector."""

    name: str
    backbone: str | Backbone
    sizing: Sizing
    pooling: Pooling
    colours: ColourScale
    head: str | Callable[[int], Any]  # a name in heads.HEADS, or a function of the channel count
    loss: str | Callable[..., Any]  # a name in losses.LOSSES, or a function like those
    anomalies: Anomalies
    anomalous_share: float  # the share of `examples` that get a drawn anomaly
    examples: int | None  # how many to make from uncracked tiles; None for two from each tile
    crack_copies: int  # examples made from each really cracked tile
    most_tiles: int  # the limit for each class
    epochs: int
    batch_size: int
    learning_rate: float
    one_cycle: bool = False  # warm the learning rate up, then lower it along a cosine
    weight_decay: float = 0.0
    dropout: float = 0.0  # of whole feature channels
    standardise: bool = False  # scale each feature channel to mean 0 and variance 1
    # This share of the uncracked tiles, the highest-scoring, is dropped after a quarter of the
    # epochs, since they may hold cracks that nobody noticed.
    distrusted: float = 0.0
    # After training, the logits of all maps but the first become (logit - bias) * gain, so that
    # those maps add heat only where they are confident.
    secondary_bias: float = 0.0
    secondary_gain: float = 1.0
    lowest_threshold: float = 0.0  # the least that training may set the threshold to
    weights_file: str | None = None
    seed: int = 0
    stand_in: str | None = None  # the backbone to use if the built-in one has seen the images


def cracks_among_lookalikes(tile: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The tile with a drawn crack, and the crack's mask. Two in five also get look-alikes."""
    return draw_crack(draw_lookalikes(tile, rng) if rng.random() < 0.4 else tile, rng)


DEFAULT = Recipe(
    name="default",
    backbone="builtin",
    sizing=Sizing("tiles", scales=(1.0, 0.25), wide_only=True),
    pooling=Pooling("hottest", 8, area_penalty=0.3),
    colours=ColourScale(0.5, 8),
    head="light",
    loss="masks",
    anomalies=cracks_among_lookalikes,
    anomalous_share=0.6,
    examples=800,
    crack_copies=8,
    most_tiles=400,
    epochs=12,
    batch_size=32,
    learning_rate=3e-3,
    one_cycle=True,
    weight_decay=0.05,
    dropout=0.4,
    standardise=True,
    distrusted=0.05,
    secondary_bias=3.5,
    secondary_gain=2.0,
    lowest_threshold=2.0,
    stand_in="general",
)

PAPER = Recipe(
    name="paper",
    backbone="vgg16",
    sizing=Sizing("shrink"),
    pooling=Pooling("mean"),
    colours=ColourScale(0.5, 256),  # a crack's cells are far hotter than the map's mean
    head="paper",
    loss="fcdd",
    anomalies=draw_confetti,
    anomalous_share=0.5,
    examples=None,
    crack_copies=2,
    most_tiles=2000,
    epochs=50,
    batch_size=2,
    learning_rate=1e-4,
)

RECIPES = {recipe.name: recipe for recipe in (DEFAULT, PAPER)}
