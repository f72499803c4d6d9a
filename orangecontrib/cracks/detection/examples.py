"""Training examples: tiles are turned, given drawn anomalies and run through the backbone once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator

from ..errors import CrackError
from ..imaging.tiles import Sizing, turned
from ..networks.catalog import Backbone
from ..networks.frozen import FrozenNetwork
from ..progress import Progress, Step
from .recipes import Recipe

SOUND, DRAWN, REAL = 0, 1, 2  # kinds of example: uncracked, with a drawn anomaly, really cracked
PREVIEWS, PREVIEW_SIDE = 6, 160


@dataclass(frozen=True)
class Plan:
    """The examples to make: for each its kind, its tile's index and its orientation (0 to 7)."""

    kinds: np.ndarray
    tiles: np.ndarray
    ways: np.ndarray

    def __len__(self) -> int:
        return len(self.kinds)


def plan_examples(sound: int, cracked: int, recipe: Recipe, rng: Generator) -> Plan:
    """Plan the examples for a list of `sound` uncracked tiles followed by `cracked` cracked ones.

    The examples made from cracked tiles come last in the plan.
    """

    def copies(tiles: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The tile and orientation of `count` examples. A tile's first copy is not turned."""
        rounds, which = np.divmod(np.arange(count), max(tiles, 1))
        first_turn = rng.integers(7, size=tiles)[which]
        return which, np.where(rounds == 0, 0, 1 + (first_turn + rounds) % 7)

    count = recipe.examples or 2 * sound
    which, ways = copies(sound, count)
    drawn = np.arange(count) >= round(count * (1 - recipe.anomalous_share))
    if recipe.examples is None:  # Gao et al. draw on a random half, whether turned or not
        drawn = rng.permutation(drawn)
    real = cracked * recipe.crack_copies
    if recipe.examples:  # with many real cracks, copies would only cost time and memory
        real = min(real, max(recipe.most_tiles // 2, cracked))
    real_which, real_ways = copies(cracked, real)
    kinds = np.r_[np.where(drawn, DRAWN, SOUND), np.full(len(real_which), REAL)]
    return Plan(kinds, np.r_[which, sound + real_which], np.r_[ways, real_ways])


def cell_cover(mask: np.ndarray, backbone: Backbone, cells: int) -> np.ndarray:
    """The share (0 to 1) of each cell that a tile's mask covers, with shape (cells, cells)."""
    stride = backbone.stride
    start = stride + round(backbone.offset - stride / 2)
    window = np.pad(mask, stride)[start : start + cells * stride, start : start + cells * stride]
    return window.reshape(cells, stride, cells, stride).mean((1, 3), dtype=np.float32)


class Examples:
    """The backbone's features of the planned examples, of which the first `count` are filled in.

    `features` is (example, row, column, channel). `cover` is (example, row, column), and holds the
    share of each cell that a drawn anomaly covers.
    """

    features: torch.Tensor
    cover: torch.Tensor

    def __init__(
        self, plan: Plan, recipe: Recipe, backbone: Backbone, network: FrozenNetwork
    ) -> None:
        self.plan, self.count = plan, 0
        self._recipe, self._backbone, self._network = recipe, backbone, network
        side = recipe.sizing.side
        _, channels, cells, _ = network(np.zeros((1, side, side, 3), np.uint8)).shape
        # bfloat16 halves the memory. So would float16, but it could overflow.
        self.features = torch.empty(len(plan), cells, cells, channels, dtype=torch.bfloat16)
        self.cover = torch.zeros(len(plan), cells, cells)

    def _draw(self, number: int, tiles: Sequence[np.ndarray]) -> np.ndarray:
        tile = turned(tiles[self.plan.tiles[number]], self.plan.ways[number])
        if self.plan.kinds[number] != DRAWN:
            return tile
        rng = np.random.default_rng([self._recipe.seed, number])
        picture, mask = self._recipe.anomalies(tile.copy(), rng)
        if (picture.shape, picture.dtype, mask.shape) != (tile.shape, tile.dtype, tile.shape[:2]):
            raise CrackError(
                "An anomaly generator must return an 8-bit tile of the same size, and its mask."
            )
        cover = cell_cover(mask > 0, self._backbone, self.cover.shape[1])
        self.cover[number] = torch.from_numpy(cover)
        return picture

    def preview(self, tiles: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
        """RGB close-ups of the first few drawn anomalies, to show to the user."""
        drawn = np.flatnonzero(self.plan.kinds == DRAWN)[:PREVIEWS]
        return tuple(self._close_up(int(number), tiles) for number in drawn)

    def _close_up(self, number: int, tiles: Sequence[np.ndarray]) -> np.ndarray:
        """A crop around the drawn anomaly, as a hairline would vanish in a thumbnail."""
        picture, cover = self._draw(number, tiles), self.cover[number].numpy()
        row, column = np.multiply(
            np.unravel_index(cover.argmax(), cover.shape), self._backbone.stride
        )
        return Sizing("tiles", PREVIEW_SIDE).tile_at(picture, row, column)

    def fill(self, tiles: Sequence[np.ndarray], until: int, progress: Progress) -> None:
        """Compute the features of further examples until `count` reaches `until`."""
        first = self.count
        while self.count < until:
            progress(Step((self.count - first) / (until - first), "Preparing examples"))
            end = min(self.count + self._network.device.batch, until)
            pictures = np.stack([self._draw(number, tiles) for number in range(self.count, end)])
            self.features[self.count : end] = self._network(pictures).permute(0, 2, 3, 1)
            self.count = end
