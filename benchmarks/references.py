"""Grey profiles across real cracks of known width (Benz and Rodehorst, 2021)."""

import csv

import numpy as np

from orangecontrib.cracks.measuring.lines import followed, measure

PAD, LENGTH = 16, 80


def measured(profile):
    """Each profile is drawn out into a straight crack, and traced with two clicks."""
    grey = np.tile(np.pad(profile, PAD, "edge"), (LENGTH, 1)).round().astype(np.uint8)
    first = len(profile) // 2 - 3
    x = PAD + first + profile[first : first + 7].argmin()
    return measure(grey, [followed(grey, np.array([[x, 5.0], [x, LENGTH - 5]]))], None, np.nan)


def readings(file):
    """Rows of the true width, ours and its range, in pixels, and the place's number."""
    with file.open() as stream:
        rows = list(csv.DictReader(stream))
    cracks = (measured(np.array(row["profile"].split(), float)) for row in rows)
    return np.array(
        [
            (float(row["width_px"]), crack.max_width, *crack.width_range, int(row["place"]))
            for row, crack in zip(rows, cracks, strict=True)
        ]
    )
