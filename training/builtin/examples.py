"""Batches of real and drawn examples. A batch depends only on the seed, its step and the guide."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from orangecontrib.cracks.imaging.tiles import turned
from orangecontrib.cracks.synthetic.drawn_cracks import draw_crack
from orangecontrib.cracks.synthetic.strokes import blur, log_uniform

from . import fractures, marks, site_marks, surroundings
from .camera import aim, photographed, view, window

TILE, CELL = 256, 16
# Kinds of example. The first two are SDNET2018's tiles, which have a label but no mask.
SOUND, CRACKED, OUTLINED = 0, 1, 2
FREE = -1.0  # a target that the loss ignores
SIDES = (128, 160, 128, 192, 256)  # small crops teach more for their cost; large ones show seams
PIXELS_A_BATCH = 9 * TILE**2
BANK = 100  # how many scenes, and how many asphalt surfaces, are generated in advance
OUTLINED_SHARES = {"walls": 0.61, "masonry": 0.22, "drone": 0.17}
UNCRACKED_SHARES = {"graffiti": 0.55, "scenes": 0.15, "textures": 0.2, "pipes": 0.1}
CRACK_SHARES = {
    draw_crack: 0.27,
    fractures.draw_fracture: 0.36,
    fractures.draw_ravelled: 0.12,
    fractures.draw_crazing: 0.06,
    fractures.draw_straight: 0.06,
    fractures.draw_gaping: 0.08,
    fractures.draw_pale: 0.05,
}


@dataclass(frozen=True)
class Guide:
    """A network's predictions for the real images that have no masks."""

    belief: np.ndarray  # each tile's probability of being cracked
    maps: np.ndarray  # logits as (tile, row, column), with a cell for every 16 pixels
    masks: dict  # by tile: probabilities from 0 to 255, once the network can give them
    alarms: dict  # by set of uncracked images: a map of logits for each


class Example(NamedTuple):
    """An RGB crop with its targets, or a batch of them along a first axis."""

    image: np.ndarray
    kind: int
    label: float  # the target probability of a crack; FREE if the kind is OUTLINED
    cells: np.ndarray  # for each cell 1 (crack), 0 or FREE; all FREE unless the kind is CRACKED
    mask: np.ndarray  # for each pixel 1 (crack), 0 or FREE
    centre: np.ndarray  # true for pixels that have a crack within a few pixels


def _free(side):
    return np.full((side, side), FREE, np.float32)


def _pick(rng, shares):
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]


def _one_of(rng, things):
    return things[rng.integers(len(things))]


def _masked(image, mask, centre):
    return Example(image, OUTLINED, FREE, _free(len(image) // CELL), mask.astype("f4"), centre)


class Examples:
    """The training data: indexing by a step's number gives that step's batch."""

    def __init__(self, tiles, outlined, uncracked, seed):
        self.images = np.stack([tiles[i] for i in range(len(tiles))])
        self.cracked, self.seed = tiles.cracked, seed
        self.outlined, self.uncracked = outlined, uncracked
        rng = np.random.default_rng(seed)
        scenes = surroundings.SCENES
        self.scenes = [scenes[i % len(scenes)](rng) for i in range(BANK)]
        self.asphalt = [surroundings.asphalt(rng) for _ in range(BANK)]

    def follow(self, guide):
        """Use this guide from now on, and leave out tiles whose labels it flatly contradicts."""
        self.guide, belief = guide, guide.belief
        self.sound = np.flatnonzero(~self.cracked & (belief < 0.93))
        self.clean = np.flatnonzero(~self.cracked & (belief < 0.3))
        self.cracks = np.flatnonzero(self.cracked & (belief > 0.05))
        self.located = np.flatnonzero(self.cracked & (guide.maps.max((1, 2)) > 0.3))

    def _box(self, rng, tile, side, zoom, aimed):
        """A tile's crop (left, top, right, bottom); if `aimed`, where the guide sees a crack."""
        span = min(side / zoom, TILE)
        centre = rng.uniform(0, TILE, 2)
        if aimed:
            cell = rng.choice(CELL**2, p=softmax(self.guide.maps[tile].ravel().astype(float) * 1.5))
            centre = (np.array(divmod(cell, CELL))[::-1] + 0.5) * CELL
            centre += rng.uniform(-0.3, 0.3, 2) * span
        corner = np.floor(np.clip(centre - span / 2, 0, TILE - span))
        return np.r_[corner, corner + span]

    def tile(self, rng, side, cracked):
        """An example of `side` pixels from a cracked or an uncracked tile of SDNET2018."""
        whole = side == TILE
        tile = rng.choice((self.cracks if whole else self.located) if cracked else self.sound)
        belief, luck = self.guide.belief[tile], rng.random()
        plain = not cracked or belief > 0.9  # only a clear crack survives a change of scale
        zoom = 1
        if luck < 0.2 and plain:
            zoom = log_uniform(rng, 1.3, 3.5)
        elif luck < 0.45 and not whole:
            zoom = log_uniform(rng, 0.5 if plain else 0.8, 1.3)
        box = self._box(rng, tile, side, zoom, aimed=cracked or rng.random() < 0.6)
        image, cells, mask = window(self.images[tile], box, side), _free(side // CELL), _free(side)
        if cracked:
            heat = window(expit(self.guide.maps[tile]), box / CELL, side // CELL)
            cells = np.where(heat > 0.8, 1, np.where(heat < 0.04, 0, FREE)).astype(np.float32)
            mask = np.where(cells == 0, 0, FREE).repeat(CELL, 0).repeat(CELL, 1).astype("f4")
            if tile in self.guide.masks:
                sure = window(self.guide.masks[tile], box, side)
                mask[sure > 150] = 1
                if (sure > 150).sum() > 40:
                    mask[sure < 8] = 0
        else:
            mask[:] = 0
        image = photographed(image, rng, harsh=plain and rng.random() < 0.25)
        label = 0.8 * cracked + 0.2 * (belief if whole or cracked else belief / 2)
        kind, centre = CRACKED if cracked else SOUND, np.zeros((side, side), bool)
        return Example(image, kind, label, cells, mask, centre)

    def outline(self, rng, side):
        """An example of `side` pixels from an image whose cracks people have outlined."""
        name = _pick(rng, OUTLINED_SHARES)
        image, planes, points = _one_of(rng, self.outlined[name])
        point = rng.uniform(0, len(image), 2)
        if len(points) and rng.random() < (0.85 if name == "walls" else 0.6):
            point = _one_of(rng, points)
        zoom = log_uniform(rng, 0.8 if name == "drone" else 0.45, 3)
        if name == "walls" and rng.random() < 0.1:  # out of focus, in a photograph of many pixels
            zoom = log_uniform(rng, 3, 6)
        square = aim(rng, image.shape, point, side / zoom)
        image, planes = (view(picture, *square, side) for picture in (image, planes))
        sure, perhaps, centre = (planes > (110, 30, 60)).transpose(2, 0, 1)
        mask, luck = np.where(sure, 1, np.where(perhaps, FREE, 0)), rng.random()
        if luck < 0.3 and name == "walls":  # the same crack, in a rougher surface
            grain = self._surface(rng, side, road=luck < 0.1) + np.float32(8)
            grain = (grain / grain.mean((0, 1))) ** rng.uniform(0.4, 1)
            image = np.minimum(image * grain * 0.85, 255).astype(np.uint8)
        elif 0.3 < luck < 0.4:  # damp or shadow, which may end at the crack
            image = marks.damp(image, sure, rng)
        elif luck > 0.8:
            image, hidden = _one_of(rng, site_marks.MARKS)(image, rng)
            mask, centre = np.where(hidden & (mask != 0), FREE, mask), centre & ~hidden
        harsh = rng.random() < (0.6 if zoom > 1.3 else 0.3 * (name != "drone"))
        return _masked(photographed(image, rng, harsh), mask, centre)

    def _elsewhere(self, rng, side, name, aimed=False):
        """A piece of an uncracked image; if `aimed`, where the guide took something for a crack."""
        maps = self.guide.alarms[name]
        number, zoom = rng.integers(len(maps)), log_uniform(rng, 0.5, 3.5)
        image = self.uncracked[name][number]
        point = rng.uniform(0, 1, 2) * image.shape[1::-1]
        if aimed:  # logits are capped, since the guide's strongest alarms may be real cracks
            odds = softmax(np.minimum(maps[number], -0.5).ravel().astype(float) * 1.5)
            cell = divmod(rng.choice(odds.size, p=odds), maps[number].shape[1])
            point, zoom = (np.array(cell[::-1]) + 0.5) * CELL, log_uniform(rng, 0.7, 2.2)
        return view(image, *aim(rng, image.shape, point, side / zoom), side)

    def negative(self, rng, side):
        """An example of `side` pixels from the uncracked sets, such as graffiti or pipes."""
        image = self._elsewhere(rng, side, _pick(rng, UNCRACKED_SHARES), rng.random() < 0.6)
        nothing = np.zeros((side, side), bool)
        return _masked(photographed(image, rng, rng.random() < 0.4), nothing, nothing)

    def _piece(self, rng, image, side):
        zoom = 1 if rng.random() < 0.4 else log_uniform(rng, 0.5, 2.5)
        span = min(side / zoom, TILE)
        corner = np.floor(rng.uniform(0, TILE - span, 2))
        return turned(window(image, np.r_[corner, corner + span], side), rng.integers(8))

    def _surface(self, rng, side, road=False):
        """An uncracked background to draw on; with `road`, always asphalt."""
        luck = 0 if road else rng.random()
        if luck < 0.15:
            return self._piece(rng, self.asphalt[rng.integers(BANK)], side)
        if luck < 0.3:
            image = self._elsewhere(rng, side, "textures")
            return np.minimum(image * (rng.uniform(90, 150) / image.mean()), 255).astype(np.uint8)
        if luck < 0.42:  # from farther away
            far = self.images[rng.choice(self.clean)]
            far = np.pad(far, ((0, TILE), (0, TILE), (0, 0)), "symmetric")
            return window(far, (0, 0, 2 * TILE, 2 * TILE), side)
        return self._piece(rng, self.images[rng.choice(self.clean)], side)

    def drawn(self, rng, side):
        """An example of `side` pixels with a drawn crack, drawn look-alikes, or both."""
        draw = _pick(rng, CRACK_SHARES) if rng.random() < 0.58 else None
        image = self._surface(rng, side, road=draw is fractures.draw_ravelled)
        crack = np.zeros((side, side), bool)
        for _ in range(rng.choice([0, 1]) if draw else rng.choice([1, 1, 2])):
            kinds = marks.MARKS if rng.random() < 0.3 else site_marks.MARKS
            image, _ = _one_of(rng, kinds)(image, rng)
        if draw:
            image, crack = draw(image, rng)
        if rng.random() < 0.08:
            image = marks.damp(image, crack, rng)
        if rng.random() < (0.1 if draw else 0.25):
            beyond = self._surface(rng, side)
            if rng.random() < 0.5:
                beyond = self._piece(rng, self.scenes[rng.integers(BANK)], side)
            image, hidden = marks.edge(image, beyond, rng)
            crack = crack & ~hidden
        mask = crack | (blur(crack.astype(np.float32), 0.8) > 0.4)
        harsh = draw is not draw_crack and rng.random() < 0.6
        return _masked(photographed(image, rng, harsh), mask, crack)

    def __getitem__(self, step):
        rng = np.random.default_rng([self.seed, step])
        side = SIDES[step % len(SIDES)]
        count = PIXELS_A_BATCH // side**2
        tiles = 2 * round(count * (0.3 if side == TILE else 0.16))
        examples = [self.tile(rng, side, bool(n % 2)) for n in range(tiles)]
        kinds = {self.outline: 0.44, self.negative: 0.18, self.drawn: 0.38}
        examples += [_pick(rng, kinds)(rng, side) for _ in range(count - tiles)]
        ways = rng.integers(8, size=count)
        images, kinds, labels, *targets = zip(*examples, strict=True)
        images, *targets = (np.stack(list(map(turned, t, ways))) for t in (images, *targets))
        return Example(images, np.array(kinds), np.array(labels, np.float32), *targets)
