"""A few of the patches, to show the user what is being learnt."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from .lessons import CRACK
from .patches import ON_ALARM, ON_CRACK, Patch

EACH = 3  # of cracks, and of look-alikes
RIM = 4  # pixels between a crack and the line drawn around it
RIM_COLOUR = (255, 210, 0)


def _outlined(patch: Patch) -> np.ndarray:
    around = ndimage.binary_dilation(patch.labels >= CRACK, iterations=RIM)
    picture = patch.pixels.copy()
    picture[ndimage.binary_dilation(around, iterations=2) & ~around] = RIM_COLOUR
    return picture


def previews_of(patches: Sequence[Patch]) -> tuple[np.ndarray, ...]:
    """RGB pictures of some cracks and then of some look-alikes, with any crack outlined."""
    kinds = ([patch for patch in patches if patch.kind == kind] for kind in (ON_CRACK, ON_ALARM))
    return tuple(_outlined(p) for some in kinds for p in some[:: len(some) // EACH or 1][:EACH])
