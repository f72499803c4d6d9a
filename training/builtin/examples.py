"""Batches of real and drawn examples. A batch depends only on the seed, its step and the guide."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from orangecontrib.cracks.imaging.drawn_cracks import draw_crack
from orangecontrib.cracks.imaging.strokes import blur, log_uniform
from orangecontrib.cracks.imaging.tiles import turned

from . import marks, surroundings
from .camera import photographed, window
from .fractures import draw_fracture

TILE, CELL = 256, 16
SOUND, CRACKED, DRAWN = 0, 1, 2
FREE = -1.0  # a target that the loss passes over
SIDES = (128, 128, 128, 256)  # small crops teach more for their cost; whole tiles are the job
PIXELS_A_BATCH = 10 * TILE**2
BANK = 250


@dataclass(frozen=True)
class Guide:
    """What is believed of the real tiles, which have labels but no masks."""

    belief: np.ndarray  # that a tile is cracked, by a network that never saw its label
    maps: np.ndarray  # logits, a cell for every 16 pixels
    masks: dict  # by tile: probabilities from 0 to 255, once the network can give them


class Example(NamedTuple):
    image: np.ndarray
    kind: int
    label: float
    cells: np.ndarray
    mask: np.ndarray


def _free(side):
    return np.full((side, side), FREE, np.float32)


class Examples:
    def __init__(self, tiles, seed):
        self.images = np.stack([tiles[i] for i in range(len(tiles))])
        self.cracked, self.seed = tiles.cracked, seed
        rng = np.random.default_rng(seed)
        scenes = surroundings.SCENES
        self.scenes = [scenes[i % len(scenes)](rng) for i in range(BANK)]
        self.asphalt = [surroundings.asphalt(rng) for _ in range(BANK)]

    def follow(self, guide):
        """Pass over labels that the teacher flatly contradicts."""
        self.guide, belief = guide, guide.belief
        self.sound = np.flatnonzero(~self.cracked & (belief < 0.93))
        self.clean = np.flatnonzero(~self.cracked & (belief < 0.3))
        self.cracks = np.flatnonzero(self.cracked & (belief > 0.05))
        self.located = np.flatnonzero(self.cracked & (guide.maps.max((1, 2)) > 0.3))

    def _box(self, rng, tile, side, zoom, aimed):
        span = min(side / zoom, TILE)
        centre = rng.uniform(0, TILE, 2)
        if aimed:
            cell = rng.choice(CELL**2, p=softmax(self.guide.maps[tile].ravel().astype(float) * 1.5))
            centre = (np.array(divmod(cell, CELL))[::-1] + 0.5) * CELL
            centre += rng.uniform(-0.3, 0.3, 2) * span
        corner = np.floor(np.clip(centre - span / 2, 0, TILE - span))
        return np.r_[corner, corner + span]

    def real(self, rng, side, cracked):
        whole = side == TILE
        tile = rng.choice((self.cracks if whole else self.located) if cracked else self.sound)
        belief, luck = self.guide.belief[tile], rng.random()
        plain = not cracked or belief > 0.9  # only a clear crack survives a change of scale
        zoom = 1
        if luck < 0.2 and plain:
            zoom = log_uniform(rng, 1.3, 3.5)
        elif luck < 0.5 and not whole:
            zoom = log_uniform(rng, 0.5 if plain else 0.8, 1.3)
        box = self._box(rng, tile, side, zoom, aimed=cracked or rng.random() < 0.6)
        image, cells, mask = window(self.images[tile], box, side), _free(side // CELL), _free(side)
        if cracked:
            heat = window(expit(self.guide.maps[tile]), box / CELL, side // CELL)
            cells = np.where(heat > 0.8, 1, np.where(heat < 0.04, 0, FREE)).astype(np.float32)
            if tile in self.guide.masks:
                sure = window(self.guide.masks[tile], box, side)
                if (sure > 210).sum() > 20:
                    mask = np.where(sure > 210, 1, np.where(sure < 30, 0, FREE)).astype(np.float32)
        else:
            mask[:] = 0
        image = photographed(image, rng, harsh=plain and rng.random() < 0.25)
        label = 0.8 * cracked + 0.2 * (belief if whole or cracked else belief / 2)
        return Example(image, CRACKED if cracked else SOUND, label, cells, mask)

    def _piece(self, rng, image, side):
        zoom = 1 if rng.random() < 0.4 else log_uniform(rng, 0.5, 2.5)
        span = min(side / zoom, TILE)
        corner = np.floor(rng.uniform(0, TILE - span, 2))
        return turned(window(image, np.r_[corner, corner + span], side), rng.integers(8))

    def _surface(self, rng, side):
        if rng.random() < 0.22:
            return self._piece(rng, self.asphalt[rng.integers(BANK)], side)
        if rng.random() < 0.15:  # from four times as far away
            far = self.images[rng.choice(self.clean)]
            far = np.pad(far, ((0, TILE), (0, TILE), (0, 0)), "symmetric")
            return window(far, (0, 0, 2 * TILE, 2 * TILE), side)
        return self._piece(rng, self.images[rng.choice(self.clean)], side)

    def drawn(self, rng, side):
        image, luck = self._surface(rng, side), rng.random()
        lines, crack = np.zeros((2, side, side), bool)
        for _ in range(rng.choice([0, 1]) if luck < 0.72 else rng.choice([1, 1, 2])):
            image, line = marks.MARKS[rng.integers(len(marks.MARKS))](image, rng)
            lines |= line
        hairline = luck < 0.24
        if luck < 0.72:
            image, crack = (draw_crack if hairline else draw_fracture)(image, rng)
        if rng.random() < (0.1 if luck < 0.72 else 0.45):
            scene = self._piece(rng, self.scenes[rng.integers(BANK)], side)
            if luck > 0.72 and rng.random() < 0.35:
                image = scene
            else:
                beyond = scene if rng.random() < 0.55 else self._surface(rng, side)
                image, hidden = marks.edge(image, beyond, rng)
                crack = crack & ~hidden
        mask = (crack | (blur(crack.astype(np.float32), 0.8) > 0.4)).astype(np.float32)
        cells = mask.reshape(side // CELL, CELL, -1, CELL).mean((1, 3))
        # The mask follows any dark line; whether that is a crack is for the heat to say.
        mask[lines & (mask == 0)] = FREE
        image = photographed(image, rng, harsh=not hairline and rng.random() < 0.7)
        return Example(image, DRAWN, FREE, cells, mask)

    def __getitem__(self, step):
        rng = np.random.default_rng([self.seed, step])
        side = SIDES[step % len(SIDES)]
        count = PIXELS_A_BATCH // side**2
        real = round(count * (0.4 if side == TILE else 0.275))  # of each class
        examples = [self.real(rng, side, bool(n % 2)) for n in range(2 * real)]
        examples += [self.drawn(rng, side) for _ in range(count - 2 * real)]
        ways = rng.integers(8, size=count)
        images, kinds, labels, cells, masks = zip(*examples, strict=True)
        images, cells, masks = (
            np.stack(list(map(turned, planes, ways))) for planes in (images, cells, masks)
        )
        return Example(images, np.array(kinds), np.array(labels, np.float32), cells, masks)
