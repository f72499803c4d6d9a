"""From files and labels to the tiles that are trained on and the images that are held back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import CrackError, UnreadableImage
from ..files import PathLike
from ..imaging.reading import Skipped, content_hash, describe_skipped, read_bytes, read_image
from ..imaging.splits import group_numbers
from ..progress import Progress, Step, part
from .recipes import Recipe

FEWEST_SOUND = 5
HELD_BACK_SHARE = 0.1
HELD_BACK_RANGE = (2, 60)
# Whole photographs take seconds each to score, so fewer of them are.
MOST_TILES_SCORED = 600


@dataclass
class TrainingSet:
    sound_tiles: list[np.ndarray] = field(default_factory=list)
    crack_tiles: list[np.ndarray] = field(default_factory=list)
    large_cracked: list[PathLike] = field(default_factory=list)  # the crack has yet to be found
    held_back: list[PathLike] = field(default_factory=list)
    sound_images: int = 0
    hashes: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)


class _Reader:
    def __init__(self, paths: Sequence[PathLike], recipe: Recipe) -> None:
        self.paths, self.recipe = paths, recipe
        self.rng = np.random.default_rng(recipe.seed)
        self.result = TrainingSet()

    def skip(self, row: int, error: UnreadableImage) -> None:
        self.result.skipped.append(Skipped(row, str(self.paths[row]), str(error)))

    def shuffled(self, truth: np.ndarray, progress: Progress) -> tuple[list[int], list[int]]:
        """Rows of distinct sound and cracked images, in an order that only content and seed set."""
        rows: dict[str, int] = {}
        for row in np.flatnonzero(~np.isnan(truth)).tolist():
            progress(Step(row / len(truth), "Reading images"))
            try:
                digest = content_hash(read_bytes(self.paths[row]))
            except UnreadableImage as error:
                self.skip(row, error)
                continue
            if digest not in rows or truth[row] == 1:  # of two labels for one image, fear the crack
                rows[digest] = row
        self.result.hashes.update(rows)
        order = self.rng.permutation([rows[digest] for digest in sorted(rows)]).tolist()
        return [r for r in order if truth[r] == 0], [r for r in order if truth[r] == 1]

    def tiles(
        self, rows: Sequence[int], each: int, progress: Progress
    ) -> dict[int, tuple[list[np.ndarray], int]]:
        """Up to `each` tiles of every readable image, and the number that cover it."""
        found = {}
        sizing = self.recipe.sizing
        for number, row in enumerate(rows):
            progress(Step(number / len(rows), "Reading images"))
            try:
                image = read_image(self.paths[row])
                found[row] = sizing.sample(image, each, self.rng), sizing.count(*image.shape[:2])
            except UnreadableImage as error:
                self.skip(row, error)
        return found


def _within_budget(rows: Sequence[int], costs: Sequence[int], fewest: int) -> list[int]:
    return list(rows[: max(fewest, int((np.cumsum(costs) <= MOST_TILES_SCORED).sum()))])


def _held_back(rows: list[int], groups: Sequence[str | None] | None) -> list[int]:
    """Whole photographs where there are enough of them; else single images."""
    wanted = int(np.clip(round(len(rows) * HELD_BACK_SHARE), *HELD_BACK_RANGE))
    numbers = group_numbers([groups[row] if groups else None for row in rows])
    sizes = np.bincount(numbers)
    chosen: list[int] = []
    for group in dict.fromkeys(numbers.tolist()):
        if len(chosen) < wanted and len(chosen) + sizes[group] <= 1.5 * wanted:
            chosen += [rows[i] for i in np.flatnonzero(numbers == group)]
    return chosen if len(chosen) >= max(wanted / 2, HELD_BACK_RANGE[0]) else rows[:wanted]


def gather(
    paths: Sequence[PathLike],
    truth: np.ndarray,
    groups: Sequence[str | None] | None,
    recipe: Recipe,
    progress: Progress,
) -> TrainingSet:
    reader = _Reader(paths, recipe)
    result = reader.result
    sound_rows, cracked_rows = reader.shuffled(truth, part(progress, 0, 0.2))
    sound_rows = sound_rows[: recipe.most_tiles]
    each = math.ceil(recipe.most_tiles / max(len(sound_rows), 1))
    sound = reader.tiles(sound_rows, each, part(progress, 0.2, 0.8))
    if len(sound) < FEWEST_SOUND:
        problem = f" {describe_skipped(result.skipped)}" if result.skipped else ""
        raise CrackError(
            f"Training needs at least {FEWEST_SOUND} different images of sound concrete, and has "
            f"{len(sound)}. Add some; a few hundred are best.{problem}"
        )
    held = _held_back(list(sound), groups)
    held = _within_budget(held, [sound[row][1] for row in held], HELD_BACK_RANGE[0])
    result.held_back = [paths[row] for row in held]
    result.sound_images = len(sound) - len(held)
    kept = [tile for row in sound if row not in held for tile in sound[row][0]]
    result.sound_tiles = [kept[i] for i in reader.rng.permutation(len(kept))[: recipe.most_tiles]]

    cracked = reader.tiles(cracked_rows[: recipe.most_tiles], 1, part(progress, 0.8, 1))
    result.crack_tiles = [tiles[0] for tiles, count in cracked.values() if count == 1]
    large = [row for row, (_, count) in cracked.items() if count > 1]
    result.large_cracked = [
        paths[r] for r in _within_budget(large, [cracked[r][1] for r in large], 4)
    ]
    result.skipped.sort(key=lambda item: item.index)
    return result
