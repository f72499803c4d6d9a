"""The views, or copies at several scales, in which a photograph's cracks are outlined.

A view's number is the index of its scale in `imaging.tiles.OUTLINED_SCALES`.
"""

import numpy as np

FULL_VIEW = 0  # full size
FAR_VIEW = 1  # 4 times smaller, for cracks so wide that their inside looks like a surface
FARTHEST_VIEW = 2  # 12 times smaller, for the very widest cracks

CERTAIN = 255  # a probability of 1, as it is stored

Probabilities = dict[int, np.ndarray]
"""By view, each pixel's probability of being crack, as (row, column) from 0 to `CERTAIN`.

A view is absent if the photograph is too small for it, or if no part of it was decoded.
"""
