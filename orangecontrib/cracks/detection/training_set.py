"""From files and labels to the tiles that are trained on and the images that are held back."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..errors import CrackError, UnreadableImage
from ..files import PathLike
from ..imaging.reading import Skipped, describe_skipped, hashes_of, read_surface
from ..imaging.splits import group_numbers
from ..progress import Progress, Step, part
from .recipes import Recipe

FEWEST_SOUND = 5
HELD_BACK_SHARE = 0.1
HELD_BACK_RANGE = (2, 60)
# Whole photographs are slow to read and take seconds to score, so fewer of them are used.
FEWEST_TILES_EACH = 4
FEWEST_CRACKED = 4
MOST_TILES_SCORED = 600
CRACKED_SHARE = 0.2  # of the cracked images are held back, if there is a detector to compare with
FEWEST_CRACKED_HELD = 4  # fewer would say little, and are better trained on


@dataclass
class TrainingSet:
    """The RGB tiles to train on, and the images held back for the threshold and for checking."""

    sound_tiles: list[np.ndarray] = field(default_factory=list)
    crack_tiles: list[np.ndarray] = field(default_factory=list)
    # Cracked images larger than a tile, in which the crack has yet to be located.
    large_cracked: list[PathLike] = field(default_factory=list)
    held_back: list[PathLike] = field(default_factory=list)
    held_back_cracked: list[PathLike] = field(default_factory=list)
    sound_images: int = 0  # how many uncracked images were read and not held back
    hashes: set[str] = field(default_factory=set)  # of all labelled images, used or not
    skipped: list[Skipped] = field(default_factory=list)


class _Sampled(NamedTuple):
    row: int
    tiles: list[np.ndarray]
    cover: int  # the tiles that it takes to score the whole image


class _Reader:
    def __init__(self, paths: Sequence[PathLike], recipe: Recipe) -> None:
        self.paths, self.recipe = paths, recipe
        self.rng = np.random.default_rng(recipe.seed)
        self.result = TrainingSet()

    def skip(self, row: int, error: UnreadableImage) -> None:
        self.result.skipped.append(Skipped(row, str(self.paths[row]), str(error)))

    def shuffled(self, truth: np.ndarray, progress: Progress) -> tuple[list[int], list[int]]:
        """The rows of the uncracked and of the cracked images, shuffled and without copies.

        The order depends only on the files' content and the seed, not on their names or order.
        """
        rows: dict[str, int] = {}
        labelled = np.flatnonzero(~np.isnan(truth)).tolist()
        hashes = hashes_of([self.paths[row] for row in labelled], progress)
        for row, digest in zip(labelled, hashes, strict=True):
            if isinstance(digest, UnreadableImage):
                self.skip(row, digest)
            elif digest not in rows or truth[row] == 1:  # if copies disagree, cracked wins
                rows[digest] = row
        self.result.hashes.update(rows)
        order = self.rng.permutation([rows[digest] for digest in sorted(rows)]).tolist()
        return [r for r in order if truth[r] == 0], [r for r in order if truth[r] == 1]

    def images(self, rows: Sequence[int], each: int, progress: Progress) -> Iterator[_Sampled]:
        sizing = self.recipe.sizing
        for number, row in enumerate(rows):
            progress(Step(number / len(rows), "Reading images"))
            try:
                image = read_surface(self.paths[row])
            except UnreadableImage as error:
                self.skip(row, error)
            else:
                yield _Sampled(
                    row, sizing.sample(image, each, self.rng), sizing.count(*image.shape[:2])
                )


def _until(
    images: Iterable[_Sampled], cost: Callable[[_Sampled], int], most: int, fewest: int
) -> list[_Sampled]:
    """The first images, until their costs add up to `most` and there are at least `fewest`."""
    taken, spent = [], 0
    for image in images:
        taken.append(image)
        spent += cost(image)
        if spent >= most and len(taken) >= fewest:
            break
    return taken


def _held_back(rows: list[int], groups: Sequence[str | None] | None, share: float) -> list[int]:
    """The rows to hold back: whole source photographs if there are enough, else single images."""
    wanted = int(np.clip(round(len(rows) * share), *HELD_BACK_RANGE))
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
    is_checked: bool,
    progress: Progress,
) -> TrainingSet:
    """Read as many of the labelled images as the recipe needs, and cut them into tiles.

    `groups` names each image's source photograph. If the result `is_checked` against another
    detector, some cracked images are held back too. Raises CrackError if too few are uncracked.
    """
    reader = _Reader(paths, recipe)
    result = reader.result
    sound_rows, cracked_rows = reader.shuffled(truth, part(progress, 0, 0.2))
    each = max(math.ceil(recipe.most_tiles / max(len(sound_rows), 1)), FEWEST_TILES_EACH)
    images = reader.images(sound_rows, each, part(progress, 0.2, 0.8))
    sound = {
        i.row: i for i in _until(images, lambda i: len(i.tiles), recipe.most_tiles, FEWEST_SOUND)
    }
    if len(sound) < FEWEST_SOUND:
        problem = f" {describe_skipped(result.skipped)}" if result.skipped else ""
        raise CrackError(
            f"Training needs at least {FEWEST_SOUND} different images of uncracked concrete, "
            f"and has {len(sound)}. Add some; a few hundred are best.{problem}"
        )
    candidates = (sound[row] for row in _held_back(list(sound), groups, HELD_BACK_SHARE))
    for image in _until(candidates, lambda i: i.cover, MOST_TILES_SCORED, HELD_BACK_RANGE[0]):
        result.held_back.append(paths[sound.pop(image.row).row])
    result.sound_images = len(sound)
    kept = [tile for image in sound.values() for tile in image.tiles]
    result.sound_tiles = [kept[i] for i in reader.rng.permutation(len(kept))[: recipe.most_tiles]]

    images = reader.images(cracked_rows, 1, part(progress, 0.8, 1))
    cracked = _until(images, lambda i: i.cover, recipe.most_tiles, FEWEST_CRACKED)
    if is_checked and len(cracked) * CRACKED_SHARE >= FEWEST_CRACKED_HELD:
        held = _held_back([image.row for image in cracked], groups, CRACKED_SHARE)
        result.held_back_cracked = [paths[row] for row in held]
        cracked = [image for image in cracked if image.row not in held]
    result.crack_tiles = [image.tiles[0] for image in cracked if image.cover == 1]
    result.large_cracked = [paths[image.row] for image in cracked if image.cover > 1]
    result.skipped.sort(key=lambda item: item.index)
    return result
