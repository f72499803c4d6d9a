"""From a freehand stroke near a crack to a line on that crack."""

from itertools import groupby

import numpy as np
from scipy import ndimage

from .cracks import Line
from .lines import evenly
from .profiles import brightness, distances_along, normals_of
from .simplifying import simplified

HAND_REACH = 6  # pixels on the screen, by which a hand may miss the crack that it follows
LEAST_STEP, MOST_STEPS = 2, 1000  # pixels between profiles, and profiles in a stroke
REACH_RANGE = 4, 60  # pixels to each side of the stroke
GRAIN = 0.7  # pixels; the sigma across the stroke that keeps the line from following the grain
NARROW = 9  # pixels across a dip
DARKEST = 0.15  # the share of the light, beyond which a darker dip is little likelier a crack
BEND = 0.06  # the darkness that a sidestep as long as the step ahead must gain
STRAY = 0.03  # the darkness that the line must gain at the full reach from the stroke
STEEPEST = 2  # pixels aside for each pixel ahead
TOLERANCE = 1.5  # pixels between the line and its corners


def _darkness(light: np.ndarray, reach: int) -> np.ndarray:
    """The share of the light that each sample lacks, up to `DARKEST`. A shadow's edge lacks none.

    Narrow dips count twice, so that a blowhole does not draw the line off a hairline.
    """
    light = ndimage.gaussian_filter1d(light, GRAIN, 1) + 1
    around = [ndimage.grey_closing(light, (1, span | 1)) for span in (reach, min(reach, NARROW))]
    return np.asarray(DARKEST * np.tanh((1 - light / np.array(around)).mean(0) / DARKEST))


def _best_route(gains: np.ndarray, step: float) -> np.ndarray:
    """A column for each row, such that the sum of their gains, less the bends, is greatest."""
    columns = np.arange(gains.shape[1])
    slopes = np.abs(columns[:, None] - columns) / step
    costs = np.where(slopes <= STEEPEST, BEND * slopes**2, np.inf).astype("f4")
    total, origins = gains[0], []
    for row in gains[1:]:
        options = total - costs
        origins.append(options.argmax(1))
        total = options[columns, origins[-1]] + row
    route = [total.argmax()]
    for origin in reversed(origins):
        route.append(origin[route[-1]])
    return np.array(route[::-1])


def snapped(grey: np.ndarray, stroke: np.ndarray, reach: float) -> Line:
    """The corners (x, y) of the dark line that runs within `reach` pixels of a stroke."""
    reach = int(np.clip(reach, *REACH_RANGE))
    step = max(LEAST_STEP, distances_along(stroke)[-1] / MOST_STEPS)
    guide = evenly(stroke, step)
    normals, offsets = normals_of(guide, reach / step), np.arange(-reach, reach + 1, dtype="f4")
    darkness = _darkness(brightness(grey, guide, normals, offsets), reach)
    route = _best_route(darkness - STRAY * (offsets / reach) ** 2, step)
    points = np.clip(guide + normals * offsets[route, None], 0, np.subtract(grey.shape[::-1], 1))
    return [corner for corner, _ in groupby(simplified(points, TOLERANCE))]
